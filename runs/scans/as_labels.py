"""Scans' results where labels are used: in reports, filters and files. Each is marked as a scan's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from boards.models import Project
from boards.posts import post_id
from runs.models import Run
from runs.review.measures import RunIds, sealed_labels
from runs.review.models import is_sealed
from runs.review.quoting import unless_withheld
from runs.scans.checking import Check
from runs.scans.models import DECIDED, Method, Result, Scan, State


def standing() -> QuerySet[Result]:
    """The latest yes or no of each label and method at each place, unless an open queue asks for it."""
    decided = Result.objects.filter(state__in=DECIDED)
    same = {name: OuterRef(name) for name in ("run", "post", "scan__label", "scan__method")}
    later = decided.filter(**same, pk__gt=OuterRef("pk"))
    return decided.filter(~Exists(later), ~is_sealed("scan__label"))


def runs_labelled(marked_name: str) -> QuerySet[Result, Any]:
    named = Q(pk__in=[])
    for method, mark in Method.choices:
        if (name := marked_name.removesuffix(f" ({mark})")) != marked_name:
            named = Q(scan__label__name=name, scan__method=method)
    return standing().filter(named, state=State.YES).values("run_id")


def marked_names(projects: Iterable[Project]) -> list[str]:
    """For the list of runs to offer as filters."""
    scans = Scan.objects.filter(project__in=projects).select_related("label").only("method", "label__name")
    return sorted({scan.marked_name for scan in scans})


def label_rows(runs: QuerySet[Run]) -> Iterator[dict[str, Any]]:
    scans = Scan.objects.filter(project__in=runs.values("project")).select_related("label").in_bulk()
    results = standing().filter(run__in=runs.values("pk")).annotate(shown=unless_withheld("reason"))
    for result in results.order_by("id"):
        scan = scans[result.scan_id]
        yield {
            "run": result.run_id,
            "post": post_id(result.post) if result.post else None,
            "label": scan.label.name,
            "value": result.state == State.YES,
            "note": result.shown,
            "source": scan.method,
            "model": scan.model or None,
            "scan": scan.pk,
            "created_at": scan.created_at.isoformat(timespec="seconds"),
        }


def measured_labels(runs: RunIds) -> Iterator[tuple[str, str, bool]]:
    for scan in _measuring(runs):
        for run_id, value in _by_run(scan, runs).items():
            yield run_id, scan.marked_name, value


def measure_notes(runs: RunIds) -> Iterator[str]:
    for scan in _measuring(runs):
        note = f"“{scan.marked_name}” is from scan {scan.pk}"
        if (judged := len(_by_run(scan, runs))) < (finished := runs.count()):
            note += f", which gave a yes or a no for only {judged:,} of {finished:,} runs"
        yield f"{note}. {_how_well_checked(scan)}"


def _how_well_checked(scan: Scan) -> str:
    agreement = Check(scan).agreement()
    if agreement["kappa"] is None:
        return "It is unchecked: people's labels do not show how often it is wrong."
    kappa = "{kappa:.2f} ({kappa_low:.2f} to {kappa_high:.2f})".format(**agreement)
    chosen = "drawn at random" if agreement["at_random"] else "that were not all drawn at random"
    disputed = f", leaving out {agreement['disputed']:,} that people dispute" if agreement["disputed"] else ""
    return (
        f"Its kappa with people is {kappa}, on {agreement['of']:,} {scan.scope}s {chosen}{disputed}. "
        "The arms' figures are not corrected for its mistakes."
    )


def _measuring(runs: RunIds) -> Iterable[Scan]:
    """Returns one scan for each name, so that no two arms are measured by different questions.

    It is the one that has judged most of these runs, or the latest of those that tie.
    """
    ended = Scan.objects.exclude(status=Scan.Status.RUNNING).exclude(label__in=sealed_labels(runs))
    decided = Result.objects.filter(run__in=runs, state__in=DECIDED, scan__in=ended)
    covered = dict(decided.order_by().values_list("scan").annotate(Count("run", distinct=True)))
    scans = Scan.objects.filter(pk__in=covered).select_related("label")
    best_last = sorted(scans, key=lambda scan: (covered[scan.pk], scan.created_at))
    return {scan.marked_name: scan for scan in best_last}.values()


def _by_run(scan: Scan, runs: RunIds) -> dict[str, bool]:
    """A run is a yes if any of its posts is, and a no only if every one of them is."""
    states = defaultdict(set)
    for run_id, state in scan.results.filter(run__in=runs).values_list("run_id", "state").distinct():
        states[run_id].add(state)
    return {run: State.YES in seen for run, seen in states.items() if State.YES in seen or seen == {State.NO}}
