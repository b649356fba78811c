"""Withholds texts, by appending an entry that says so. Nothing is deleted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import Http404

from boards.models import Role
from boards.reading import records
from boards.writer import write
from runs.access import require, run_for
from runs.audit.trail import add_to_trail
from runs.experiments.access import experiment_for
from runs.experiments.models import Experiment
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.withholding.applying import Selection, details_of, withhold_in
from runs.withholding.designs import STILL_RUNNING, DesignSubject, experiments_of
from runs.withholding.fields import words_of
from runs.withholding.search_terms import TELLING_CHARS, Needle, found_in, keys_in, needles_in, typed_needles
from runs.withholding.subject import Part, Subject, matching, subject_in

MAX_REASON_CHARS = 500


class Place(NamedTuple):
    """An entry of a run, or else the design of an experiment."""

    run: str | None = None
    seq: int | None = None
    experiment: str | None = None


@dataclass(slots=True)
class Done:
    entries: dict[str, list[int]] = field(default_factory=dict)
    """By run, the seqs of the entries of which something is newly withheld."""
    designs: list[str] = field(default_factory=list)
    """The ids of the experiments."""

    @property
    def count(self) -> int:
        return sum(map(len, self.entries.values())) + len(self.designs)


@transaction.atomic
def withhold(
    subject: Subject | DesignSubject,
    reason: str,
    *,
    by: User,
    also: Iterable[Place] = (),
    words: str = "",
    fields: Collection[str] | None = None,
) -> Done:
    """All or nothing. Of each place in `also`, the parts go that hold the subject's words."""
    require(by, subject.project, Role.ADMIN)
    parts = subject.chosen(words, fields)
    _check_reason(reason, subject.secrets(parts), words)
    # The first are those by which the places were listed, whichever parts were then chosen.
    needles = [*subject.needles(words), *subject.needles(words, parts)]
    wanted = _Wanted(typed_needles(words))
    wanted.add(subject, parts)
    for place in also:
        _add_place(wanted, place, needles, by)
    return wanted.carry_out(by, reason)


class _Wanted:
    """All that one request withholds, in any number of runs and designs."""

    def __init__(self, typed: Sequence[Needle]) -> None:
        self.typed = typed
        self.runs: dict[Run, Selection] = defaultdict(Selection)
        self.designs: dict[Experiment, set[str]] = defaultdict(set)
        self._subjects: dict[str, DesignSubject] = {}

    def design_of(self, experiment_id: str) -> DesignSubject:
        """Locked until the end, so that the experiment is not resumed meanwhile."""
        if experiment_id not in self._subjects:
            locked = Experiment.objects.select_for_update(no_key=True).get(pk=experiment_id)
            self._subjects[experiment_id] = DesignSubject(locked)
        return self._subjects[experiment_id]

    def add(self, subject: Subject | DesignSubject, parts: Sequence[Part]) -> None:
        if isinstance(subject, DesignSubject):
            self.designs[subject.experiment].update(part.path for part in parts)
        else:
            self.runs[subject.run].add(subject.selection(parts))

    def carry_out(self, by: User, reason: str) -> Done:
        done = Done()
        for run, selection in list(self.runs.items()):
            self._add_sources_in_design(run, selection)
        for experiment, chosen in self.designs.items():
            design = self.design_of(experiment.id)
            if paths := design.with_repeats(chosen & design.details.keys()):
                self._withhold_in_design(design, paths)
                fields = sorted(paths)
                add_to_trail(
                    "withheld",
                    by,
                    project=design.project,
                    experiment=experiment.id,
                    fields=fields,
                    reason=reason,
                )
                done.designs.append(experiment.id)
        # In one order, so that two admins cannot each hold a board that the other waits for.
        for run in sorted(self.runs, key=lambda run: run.id):
            with write(run.id) as board:
                if seqs := withhold_in(run, board, self.runs[run], by=by.username, reason=reason):
                    add_to_trail("withheld", by, run=run, seqs=seqs, reason=reason)
                    done.entries[run.id] = seqs
        return done

    def _withhold_in_design(self, design: DesignSubject, paths: set[str]) -> None:
        if design.experiment.running:
            raise ValidationError({"fields": STILL_RUNNING})
        for run, copies in design.copies_in_runs(paths):
            self.runs[run].add(copies)
        design.withhold(paths)

    def _add_sources_in_design(self, run: Run, selection: Selection) -> None:
        paths = {path for seq, path in selection.details if seq == SPEC_SEQ}
        for experiment_id in experiments_of(run).values_list("pk", flat=True) if paths else ():
            details = details_of(next(records(run.id, Q(seq=SPEC_SEQ))))
            texts = [words_of(path, detail) for path, detail in details.items() if path in paths]
            design = self.design_of(experiment_id)
            self.designs[design.experiment] |= design.sources_of(run, texts, self.typed)


def _add_place(wanted: _Wanted, place: Place, needles: Sequence[Needle], by: User) -> None:
    try:
        if place.experiment:
            design = wanted.design_of(experiment_for(by, place.experiment, Role.ADMIN).id)
            return wanted.add(design, matching(design.parts, [needle for needle in needles if needle.sure]))
        subject = subject_in(run_for(by, place.run or "", Role.ADMIN), seq=place.seq)
    except Http404:
        where = (
            f"experiment {place.experiment}" if place.experiment else f"entry {place.seq} of run {place.run}"
        )
        raise ValidationError({"also": f"There is no text at {where}."}) from None
    return wanted.add(subject, subject.copies_of(needles))


def _check_reason(reason: str, secrets: Sequence[str], words: str) -> None:
    """The reason goes in the audit trail, from which nothing can be withheld."""
    keys = [key for text in secrets for key in keys_in(text)] + typed_needles(words)
    passages = [needle for needle in needles_in(secrets) if len(needle.text) >= TELLING_CHARS]
    if found_in(reason, keys + passages):
        raise ValidationError(
            {"reason": "Others will read the reason. Give it without the words to withhold."}
        )
