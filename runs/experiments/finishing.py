"""Stores what came of cells whose runs have closed, and stops an experiment whose runs keep failing."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db.models import F

from runs.experiments import claims
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import Outcome

FEWEST_FAILURES_TO_STOP = 5


@dataclass(frozen=True, slots=True)
class Result:
    cell: Cell
    outcome: Outcome
    head: str


class Finisher:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._failures_in_a_row = 0

    def finish(self, results: Sequence[Result]) -> list[Result]:
        """Returns the results that nobody had stored yet. Call it under `claims.lock`."""
        running = Cell.objects.filter(pk__in=[result.cell.pk for result in results], status="running")
        unfinished = set(running.values_list("run_id", flat=True))
        new = [result for result in results if result.cell.run_id in unfinished]
        for result in new:
            cell = result.cell
            cell.status, cell.head, cell.outcome_data = "finished", result.head, asdict(result.outcome)
            self._count_failure(result)
        claims.save_cells([result.cell for result in new], "status", "head", "grade", "outcome_data")
        Experiment.objects.filter(pk=self.experiment.pk).update(
            finished=F("finished") + len(new),
            tokens=F("tokens") + sum(result.outcome.tokens for result in new),
            revision=F("revision") + 1,
        )
        return new

    def _count_failure(self, result: Result) -> None:
        """With a server down, the whole design would otherwise be used up in seconds."""
        streak = self._failures_in_a_row = self._failures_in_a_row + 1 if result.outcome.failed else 0
        if streak >= max(FEWEST_FAILURES_TO_STOP, 2 * len(self.experiment.design.arms)):
            error = f"{streak} runs in a row failed. Fix the cause, then resume."
            claims.halt(self.experiment, Experiment.StopReason.ERROR, error)
