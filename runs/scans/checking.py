"""Checks a scan against people's labels of the same name."""

from collections import Counter, defaultdict
from dataclasses import asdict
from functools import cached_property
from typing import Any

from runs.review.agreement import agreement
from runs.review.models import Labelling
from runs.review.population import Place
from runs.review.queue_results import random_sample
from runs.review.verdicts import shares_of_yes, undisputed
from runs.scans.correction import Group, corrected_rate
from runs.scans.models import DECIDED, Scan, State

FEWEST_SAMPLED = 10


class Check:
    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        rows = scan.results.values_list("run_id", "post", "state")
        self.states = {Place(run, post): state for run, post, state in rows}
        said = shares_of_yes(Labelling.objects.filter(label=scan.label_id), scan.scope)
        self.people = {place: share for place, share in said.items() if place in self.states}

    @cached_property
    def pairs(self) -> dict[Place, tuple[bool, bool]]:
        """The scan's word and people's, where both have one."""
        return {
            place: (self.states[place] == State.YES, value)
            for place, value in undisputed(self.people).items()
            if self.states[place] in DECIDED
        }

    @property
    def differing(self) -> list[Place]:
        return [place for place, (scanned, judged) in self.pairs.items() if scanned != judged]

    @cached_property
    def sample(self) -> dict[Place, float]:
        """People's share of yes at places drawn at random from the scan's own, or at all of them."""
        if len(self.people) == len(self.states):
            return self.people
        drawn, _ = random_sample(self.scan.label, self.scan.scope, {place.run for place in self.states})
        sample = {place: share for place, share in drawn.items() if place in self.states}
        return sample if len(sample) >= FEWEST_SAMPLED else {}

    def agreement(self) -> dict[str, Any]:
        counts = Counter(self.pairs.values())
        both, scan_only, people_only = counts[True, True], counts[True, False], counts[False, True]
        kappa = agreement(list(self.pairs.values()), raters=2)
        return {
            "of": len(self.pairs),
            "precision": both / (both + scan_only) if both + scan_only else None,
            "recall": both / (both + people_only) if both + people_only else None,
            "kappa": kappa.value,
            "kappa_low": kappa.low,
            "kappa_high": kappa.high,
            "both_yes": both,
            "scan_only": scan_only,
            "people_only": people_only,
            "both_no": counts[False, False],
            "disputed": len(self.people) - len(undisputed(self.people)),
            "at_random": bool(self.pairs) and self.pairs.keys() <= self.sample.keys(),
        }

    def corrected(self) -> dict[str, Any] | None:
        """What failed or is still to be read is a group of its own, and is never taken for a no."""
        if not self.sample:
            return None
        members = defaultdict(list)
        for place, state in self.states.items():
            members[state if state in DECIDED else State.FAILED].append(place)
        groups = []
        for _, places in sorted(members.items()):
            shares = [self.sample[place] for place in places if place in self.sample]
            groups.append(Group(len(places), len(shares), sum(shares)))
        return {**asdict(corrected_rate(groups)), "sample": len(self.sample)}
