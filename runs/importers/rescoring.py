"""Scores another tool's log with a different extractor. The record, and so its head, stay as they are."""

from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from boards.reading import records
from boards.wakeups import touch
from runs.audit.trail import audit
from runs.importers.pacing import OPENING_A_RUN, Step, write_in_turns
from runs.models import Origin, Run
from runs.record.origins import turns_with
from runs.record.scoring import IMPORTED, first_extractor, normalised_gold, outcome


class NotRescorable(ValueError):
    pass


def imported_with(run: Run) -> QuerySet[Run]:
    """The runs of its file or experiment, itself included. Their figures compare only under one rule."""
    of_file = Origin.objects.filter(file__origins__board_id=run.id).values("pk")
    of_experiment = Run.objects.filter(cells__experiment__cells__run=run).values("pk")
    together = Q(pk__in=of_file) | Q(pk__in=of_experiment)
    return Run.objects.filter(together, project=run.project_id, mode=IMPORTED).order_by("created_at")


def rescore(run: Run, extractor: str, by: User | None, *, whole_file: bool) -> list[Run]:
    if not run.declared.extracts_votes:
        raise NotRescorable("This run's votes were cast on a board, not extracted, so it cannot be rescored.")
    runs = list(imported_with(run)) if whole_file else [run]
    write_in_turns(Step(partial(_store, each, *_scored(each, extractor)), OPENING_A_RUN, 1) for each in runs)
    audit("rescore", by, run=run, extractor=extractor, runs=len(runs))
    return runs


def _scored(run: Run, extractor: str) -> tuple[str, dict[str, Any]]:
    """Going back to the first extractor goes back to the votes in the chain."""
    if extractor == first_extractor(run.spec_data):
        closed = next(records(run.id, Q(type="closed"))).data
        return "", {field: closed.get(field) for field in ("converged", "answer", "correct")}
    return extractor, outcome(turns_with(run, extractor), normalised_gold(run.spec_data, extractor))


def _store(run: Run, rescored_with: str, fields: dict[str, Any]) -> None:
    from runs.experiments.imported import remeasure

    Origin.objects.filter(board_id=run.id).update(rescored_with=rescored_with)
    Run.objects.filter(pk=run.pk).update(**fields)
    run.refresh_from_db(fields=list(fields))
    remeasure(run)
    touch(run.id)
