"""Scores another tool's log with a different extractor. The record, and so its head, stay as they are."""

from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from boards import entry_types
from boards.reading import records
from boards.text import counted
from boards.wakeups import touch
from runs.audit.trail import add_to_trail
from runs.experiments.imported import remeasure
from runs.importers.grouping import experiment_of
from runs.importers.growth import files_with, runs_of
from runs.importers.names import EXPORT
from runs.importers.pacing import OPENING_A_RUN, Step, write_in_turns
from runs.models import Origin, Run
from runs.record.extractors import EXTRACTORS
from runs.record.origins import turns_with
from runs.record.scoring import first_extractor, rescored_outcome
from runs.spec.modes import modes_that

ORIGINAL = "original"
"""In place of an extractor's name: the votes that a run had when it was imported, even if it had none."""
CHOICES = [*EXTRACTORS, ORIGINAL]


class NotRescorable(ValueError):
    pass


def imported_with(run: Run) -> QuerySet[Run]:
    """The runs of its file or experiment, itself included. Their figures compare only under one rule."""
    of_file = Origin.objects.filter(file__in=files_with(run)).values("pk")
    known = Run.objects.filter(known_in__file__in=files_with(run)).values("pk")
    of_experiment = Run.objects.filter(cells__experiment__cells__run=run).values("pk")
    together = Q(pk__in=of_file) | Q(pk__in=known) | Q(pk__in=of_experiment)
    extracting = modes_that(lambda mode: mode.extracts_votes)
    return Run.objects.filter(together, project=run.project_id, mode__in=extracting).order_by("created_at")


def rescore(run: Run, extractor: str, by: User | None, *, whole_file: bool) -> list[Run]:
    if not run.declared.extracts_votes:
        raise NotRescorable("This run's votes were cast on a board, not extracted, so it cannot be rescored.")
    if not run.imported:
        raise NotRescorable("An observed run keeps its extractor. Export it, and rescore an imported copy.")
    return rescore_all(list(imported_with(run)) if whole_file else [run], extractor, by, asked_of=run)


def rescore_all(runs: list[Run], extractor: str, by: User | None, *, asked_of: Run) -> list[Run]:
    write_in_turns(Step(partial(_store, each, *_scored(each, extractor)), OPENING_A_RUN, 1) for each in runs)
    add_to_trail("rescore", by, run=asked_of, extractor=extractor, runs=len(runs))
    # A file that had no votes when it came in gets its report now.
    for file in files_with(asked_of).filter(complete=True).exclude(format=EXPORT):
        experiment_of(file, runs_of(file))
    return runs


def done_in_words(count: int, extractor: str) -> str:
    runs = counted(count, "run")
    return f"Put {runs} back as imported" if extractor == ORIGINAL else f"Scored {runs} with {extractor}"


def _scored(run: Run, extractor: str) -> tuple[str, dict[str, Any]]:
    """Going back to the first extractor goes back to the votes in the chain."""
    if extractor in (ORIGINAL, first_extractor(run.spec_data)):
        closed = next(records(run.id, Q(type=entry_types.CLOSED))).data
        return "", {field: closed.get(field) for field in ("converged", "answer", "correct")}
    return extractor, rescored_outcome(turns_with(run, extractor), run.spec_data, extractor)


def _store(run: Run, rescored_with: str, fields: dict[str, Any]) -> None:
    Origin.objects.filter(board_id=run.id).update(rescored_with=rescored_with)
    Run.objects.filter(pk=run.pk).update(**fields)
    run.refresh_from_db(fields=list(fields))
    remeasure(run)
    touch(run.id)
