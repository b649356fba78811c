"""Gives the arms of each task and repeat one pool of calls, and no others."""

from collections import defaultdict
from collections.abc import Sequence
from weakref import WeakValueDictionary

from boards.reading import records
from runs.engine.shared_calls import CallPool
from runs.experiments.attempts import attempts_of
from runs.experiments.definitions import answers_changed_at
from runs.experiments.models import Cell, Experiment
from runs.models import Run


class Pools:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._open: WeakValueDictionary[tuple[int, int], CallPool] = WeakValueDictionary()
        """A pool lasts for as long as one of its cells is open."""

    def for_cells(self, state: Experiment, cells: Sequence[Cell]) -> dict[tuple[int, int], CallPool]:
        """Returns a pool for each block. A new one starts with the replies in its block's earlier runs."""
        pools = {cell.block: self._open.get(cell.block) for cell in cells}
        new = {block: CallPool() for block, pool in pools.items() if pool is None}
        for block, run_ids in self._earlier_runs(state, {task for task, _ in new}).items():
            for run in Run.objects.filter(pk__in=run_ids) if block in new else ():
                new[block].take_in(run, records(run.id))
        self._open.update(new)
        return {block: pool or new[block] for block, pool in pools.items()}

    def _earlier_runs(self, state: Experiment, tasks: set[int]) -> dict[tuple[int, int], list[str]]:
        if not tasks:
            return {}
        begun = state.cells.filter(task__in=tasks, run__status__in=("running", "closed")).order_by()
        attempts = attempts_of(state).filter(cell__task__in=tasks)
        if changed_at := answers_changed_at(state):
            attempts = attempts.filter(run__created_at__gt=changed_at)
        runs = defaultdict(list)
        for task, repeat, run_id in (
            *begun.values_list("task", "repeat", "run_id"),
            *attempts.values_list("cell__task", "cell__repeat", "run_id"),
        ):
            runs[task, repeat].append(run_id)
        return runs
