"""A cell whose run was spoiled gets a new one. The earlier run stays in the record as an attempt."""

from collections.abc import Sequence
from itertools import batched

from django.db.models import F, Q, QuerySet

from runs.experiments.models import Attempt, Cell, Experiment

# Version 0.1.0 did not mark its runs as spoiled, but their outcomes are when they are measured again.
_IS_SPOILED = Q(run__spoiled=True) | Q(outcome_data__has_key="spoiled", outcome_data__spoiled=True)
NEEDS_REDOING = _IS_SPOILED | Q(run__end_reason="error")


def cells_to_redo(experiment: Experiment) -> QuerySet[Cell]:
    """Returns the finished cells whose runs a service spoiled, or an error ended."""
    if experiment.imported or experiment.restored:
        return Cell.objects.none()
    return experiment.cells.filter(NEEDS_REDOING, status=Cell.Status.FINISHED)


def attempts_of(experiment: Experiment) -> QuerySet[Attempt]:
    return Attempt.objects.filter(cell__experiment=experiment)


def set_aside(runs: Sequence[tuple[int, str, str]]) -> None:
    """Takes the ids of each cell and of its run, and the run's head. The cells go back to waiting."""
    afresh = {"run": None, "head": "", "grade": None, "outcome_data": None, "interrupted": False}
    for some in batched(runs, 500):
        Attempt.objects.bulk_create(Attempt(cell_id=cell, run_id=run, head=head) for cell, run, head in some)
        cells = Cell.objects.filter(pk__in=[cell for cell, _, _ in some])
        cells.update(status=Cell.Status.WAITING, earlier_runs=F("earlier_runs") + 1, **afresh)


def reopen_cells(state: Experiment) -> None:
    """Sets aside the runs of `cells_to_redo`. Call it under `claims.lock`."""
    runs = list(cells_to_redo(state).values_list("pk", "run_id", "head"))
    set_aside(runs)
    state.finished -= len(runs)
    state.revision += bool(runs)
    state.save(update_fields=["finished", "revision"])
