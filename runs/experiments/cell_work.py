"""One cell, as a scheduler steps it: its run is driven, and then graded if the design has a grader."""

import asyncio

from runs.engine.driver import Driver
from runs.engine.leases import Lease
from runs.engine.run_work import RunWork
from runs.engine.shared_calls import CallPool, SharedCalls
from runs.engine.work import Needs
from runs.experiments import grading
from runs.experiments.drift import FrozenThings
from runs.experiments.models import Cell, Experiment
from runs.system.processes import Finished


class CellWork(RunWork):
    def __init__(
        self,
        experiment: Experiment,
        cell: Cell,
        lease: Lease,
        needs: Needs,
        frozen: FrozenThings,
        graders: asyncio.Semaphore,
        pool: CallPool | None,
    ) -> None:
        """`graders` bounds how many of the experiment's graders run at once."""
        assert cell.run is not None
        super().__init__(cell.run, lease, needs)
        self.experiment, self.cell, self.frozen = experiment, cell, frozen
        self.party = experiment.id
        self._shared_calls = SharedCalls(pool, self.run) if pool else None
        self._graders, self._is_grading = graders, False

    @property
    def is_complete(self) -> bool:
        """Whether its run closed and has any grade that it is owed."""
        has_grade = self.cell.grade is not None or not self.experiment.design.grader
        return self.over and not self.failure and self.run.closed and has_grade

    def needs_preparing(self) -> bool:
        return super().needs_preparing() or self.frozen.has_workspace(self.cell.place)

    def prepare(self) -> None:
        self.frozen.check_workspace(self.cell.place)
        super().prepare()

    def new_driver(self) -> Driver:
        driver = super().new_driver()
        driver.turns.shared_calls = self._shared_calls
        return driver

    def calls_outstanding(self) -> int:
        if self._is_grading:
            return 0
        return super().calls_outstanding() - (self._shared_calls.waiting if self._shared_calls else 0)

    def step(self) -> None:
        if self._is_grading:
            self._grade()
        else:
            super().step()

    def committed(self) -> None:
        super().committed()
        if self.over and self.run.closed and not (self.failure or self.is_complete):
            # The grader starts only when the members' programs have ended.
            self.jobs.discard_all()
            self.over, self.due, self._is_grading = False, 0, True

    def rolled_back(self) -> None:
        if self._is_grading:
            self.jobs.undo_step()
        else:
            super().rolled_back()

    def board_as_seen(self) -> tuple[str, int, int] | None:
        return None if self._is_grading else super().board_as_seen()

    def _grade(self) -> None:
        self.due = None
        for _, job in self.jobs.collect():
            if job.error:
                raise job.error
            grading.record_grade(self.cell, job.result)
        if graded := self.cell.grade_entry():
            self.cell.grade, self.over = dict(graded.data), True
        elif not self.jobs:
            run_grader = grading.grader_for(self.experiment, self.cell, self.run)

            async def grade_unless_changed() -> Finished:
                async with self._graders:
                    await asyncio.to_thread(self.frozen.check_shared)
                    return await run_grader()

            self.jobs.add("grader", grade_unless_changed, timeout=None)
