"""Goal runs: members sleep until a post wakes them, and work until the policy lets the run close."""

from collections.abc import Callable

from boards import entry_types
from boards.chain import Record
from boards.drafts import no_room
from boards.state import BoardState
from boards.writer import Writer
from runs.engine.driver import Driver
from runs.engine.jobs import Job
from runs.engine.lifecycle import close_on
from runs.models import Run
from runs.modes.goal.checks import CHECK_JOB, Checks
from runs.modes.goal.policy import GoalState

_CARRY_ON = "Work towards the goal, and reply with what you did or found. If it is met, reply only: {said}"


class GoalDriver(Driver):
    def __init__(self, run: Run, epoch: int, watcher: Callable[[Record], None] | None = None) -> None:
        super().__init__(run, epoch, watcher)
        self.goal = GoalState(self.spec)
        self.checks = Checks(run, self.jobs)
        self._workspace_recorded = False

    def apply(self, record: Record) -> None:
        super().apply(record)
        self.goal.apply(record)
        if record.type == entry_types.WORKSPACE and self.checks.watched:
            self._workspace_recorded = True
            self.checks.watched.recall_start(record)

    def settle(self, board: Writer, key: object, job: Job) -> None:
        if key != CHECK_JOB:
            super().settle(board, key, job)
        elif self.goal.checking:
            self.checks.record(board, self.goal.checking, job)
        self._record_events(board)

    def conclude(self, board: Writer) -> None:
        self._record_events(board)
        goal, state = self.goal, board.state
        if goal.complete and (goal.verdict or not self.spec.has_verifier):
            close_on(board, self.run, "done", verified=self.spec.has_verifier)
        elif goal.passed_on_schedule and not goal.needs_all:
            close_on(board, self.run, "check", verified=True)
        elif self.until.agreed and state.agreed:
            close_on(board, self.run, "agreed")
        elif goal.verdict is False and goal.last_check:
            self.checks.report_failure(board, goal.last_check)
            self._record_events(board)

    def advance(self, board: Writer) -> None:
        if self.checks.watched and not self._workspace_recorded:
            self.checks.watched.record_start(board)
        for name in self.goal.roster:
            if self.goal.is_woken(name) and name not in self.goal.working and not no_room(board.state, name):
                self._wake(board, name)
        self._check_if_due(board)
        if not self.jobs and not self._outsider_can_post(board.state):
            self._stall(board)

    def _wake(self, board: Writer, name: str) -> None:
        if name not in self.goal.started:
            entry_types.POLICY.write(board, self.goal.start_event(name))
        if not self.turns.seats[name].declared.external:
            self.turns.begin(board, name, _CARRY_ON.format(said=self.until.said))

    def _check_if_due(self, board: Writer) -> None:
        goal, every = self.goal, self.spec.check_every_seconds
        in_flight = CHECK_JOB in self.jobs
        if goal.complete and not (in_flight and goal.checking_claims):
            self._check(board, "quorum" if goal.needs_all else "claim")
        elif every and not in_flight:
            since = goal.last_check.at if goal.last_check else board.state.started_at or 0
            if board.now >= (due := since + round(every * 1000)):
                self._check(board, "schedule")
            else:
                self.wake_at(board, due)

    def _check(self, board: Writer, trigger: str) -> None:
        self.checks.begin(board, trigger, self.transcript.posts)

    def _outsider_can_post(self, state: BoardState) -> bool:
        external = (name for name, seat in self.turns.seats.items() if seat.declared.external)
        return any(name in self.goal.started and not no_room(state, name) for name in external)

    def _stall(self, board: Writer) -> None:
        # The work may have been finished since the schedule last looked, and a pass would close the run.
        if self.spec.check_every and not self.goal.needs_all and self.goal.changed_since_check:
            self._check(board, "schedule")
        else:
            close_on(board, self.run, "stalled")

    def _record_events(self, board: Writer) -> None:
        for event in list(self.goal.owed):
            entry_types.POLICY.write(board, event)
