"""Stores what came of cells whose runs have closed. A spoiled cell is run again, up to a point."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from boards.usage import Usage
from runs.engine.spending import charge
from runs.experiments import claims
from runs.experiments.attempts import set_aside
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import Outcome
from runs.models import Run

MOST_TRIES = 3
FAILURES_TO_STOP = 5


@dataclass(frozen=True, slots=True)
class Result:
    cell: Cell
    run: Run
    outcome: Outcome
    head: str
    paid: Usage
    """What the run itself paid for, which leaves out the calls that it took from others."""


class Finisher:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._failures_in_a_row: Counter[int] = Counter()
        """By arm."""
        self._spoiled_tries: Counter[int] = Counter()
        """By cell, since this process took the experiment up."""

    def finish(self, state: Experiment, results: Sequence[Result]) -> list[Result]:
        """Returns the results that nobody had stored yet. `state` comes from `claims.lock`."""
        running = Cell.objects.filter(pk__in=[result.cell.pk for result in results], status="running")
        unfinished = set(running.values_list("run_id", flat=True))
        new = [result for result in results if result.run.id in unfinished]
        self._spoiled_tries.update(result.cell.pk for result in new if result.run.spoiled)
        final = [result for result in new if not self._is_to_redo(result)]
        for result in final:
            cell = result.cell
            cell.status, cell.head, cell.outcome_data = "finished", result.head, asdict(result.outcome)
        claims.save_cells([result.cell for result in final], "status", "head", "grade", "outcome_data")
        set_aside(
            [(result.cell.pk, result.run.id, result.head) for result in new if self._is_to_redo(result)]
        )
        for result in new:
            charge(state, result.paid)
            self._count_failure(state, result)
        state.finished += len(final)
        state.revision += 1
        state.save(update_fields=["finished", "revision", "tokens", "cost"])
        return new

    def _is_to_redo(self, result: Result) -> bool:
        """An error, such as a wrong key, would only recur. That waits until somebody resumes."""
        has_tries_left = self._spoiled_tries[result.cell.pk] < MOST_TRIES
        return result.run.spoiled and result.run.end_reason != "error" and has_tries_left

    def _count_failure(self, state: Experiment, result: Result) -> None:
        """With a server down, the whole design would otherwise be used up in seconds."""
        arm = result.cell.arm
        if not (result.run.spoiled or result.outcome.failed):
            self._failures_in_a_row[arm] = 0
        # One outage spoils every run that is open, so only those count that a second try did not mend.
        elif self._spoiled_tries[result.cell.pk] > 1 or not self._is_to_redo(result):
            self._failures_in_a_row[arm] += 1
        if self._failures_in_a_row[arm] >= FAILURES_TO_STOP and not state.error:
            arms = self.experiment.design.arms
            where = f" in the arm {arms[arm].name}" if len(arms) > 1 else ""
            error = f"{FAILURES_TO_STOP} runs in a row failed{where}. Fix the cause, then resume."
            claims.halt(state, Experiment.StopReason.ERROR, error)
