"""The step that every driven mode shares. Its state is a fold over the record, so any worker can go on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from boards import entry_types
from boards.chain import Record
from boards.models import Entry
from boards.reading import records
from boards.text import listed
from boards.writer import Writer, write
from runs.engine.bounds import bound_reached, next_time_bound
from runs.engine.jobs import Job, Jobs
from runs.engine.lifecycle import close_on, save_progress
from runs.engine.turn_source import source_for
from runs.engine.turns import Turns
from runs.members.base import SetupError
from runs.models import Run
from runs.record.transcript import Transcript


class Driver:
    """A mode says when the run has ended (`conclude`) and whose turn it is (`advance`)."""

    acts_past_a_bound = False
    """Whether a reply that comes after a bound is still acted on."""

    def __init__(self, run: Run, epoch: int, watcher: Callable[[Record], None] | None = None) -> None:
        self.run, self.spec, self.epoch = run, run.spec, epoch
        self.until = run.spec.conditions
        self.transcript = Transcript()
        self.jobs = Jobs()
        self.source = source_for(run)(self)
        self.turns = self.make_turns()
        self._watcher = watcher
        self._unwatched: list[Record] = []
        self.due: float | None = None
        """When it wants its next step, on the monotonic clock."""
        self._head = ""
        self.left_a_reply_out = False

    def make_turns(self) -> Turns:
        return Turns(self.run, self.transcript, self.jobs, self.source)

    def conclude(self, board: Writer) -> None:
        """Closes the run if it has met its own end. This comes before the bounds."""
        raise NotImplementedError

    def advance(self, board: Writer) -> None:
        """Begins the turns that are due."""
        raise NotImplementedError

    def has_yet_to_begin(self, board: Writer, name: str) -> bool:
        """Whether the member is still to be called in this round. Only a replayable mode is asked."""
        raise NotImplementedError

    def apply(self, record: Record) -> None:
        """Is shown every entry once, in order, whoever wrote it."""
        self.transcript.apply(record)
        self.source.apply(record)
        self._head = record.hash
        if self._watcher:
            self._unwatched.append(record)

    def settle(self, board: Writer, key: object, job: Job) -> None:
        """A reply that comes past a bound was paid for, so it is recorded, though not posted."""
        if not self.source.is_live:
            # On record at once, so that it is never paid for twice. The source acts on it in its place.
            return self.turns.settle(board, str(key), job, act=False)
        in_time = self.acts_past_a_bound or bound_reached(self.until, board.state, board.now) is None
        self.left_a_reply_out |= not in_time
        return self.turns.settle(board, str(key), job, act=in_time)

    def wake_at(self, board: Writer, at: int) -> None:
        """Asks for a step at that time on the board's clock, even if nothing happens."""
        due = time.monotonic() + (at - board.now) / 1000
        self.due = due if self.due is None else min(self.due, due)

    def step(self, *, resting: bool = False) -> None:
        """Records the jobs that have ended, and begins the turns that are due.

        While `resting` it begins none once no call is in flight.
        """
        self.due = None
        with write(self.run.id, epoch=self.epoch) as board:
            if self.transcript.seq < board.state.head.seq:
                for record in records(self.run.id, after=self.transcript.seq):
                    self.apply(record)
            board.follower = self.apply
            if board.state.closed:
                self.run.refresh_from_db()
            else:
                self._act(board, resting)
                self.source.finish_step(board)
                save_progress(self.run, board)

    def show(self) -> None:
        """Shows the watcher the entries of the steps so far. Call it after their commit."""
        committed, self._unwatched = self._unwatched, []
        for record in committed:
            if self._watcher:
                self._watcher(self.source.as_shown(record))

    def inherit(self, failed: "Driver") -> None:
        """Takes over the calls of a driver that the database failed, so that none is paid for twice."""
        # A commit can take effect though its answer was lost.
        committed = Entry.objects.filter(board_id=self.run.id, seq=failed.transcript.seq, hash=failed._head)
        failed.jobs.undo_step(uncollect=not committed.exists())
        self.jobs.inherit(failed.jobs)

    def _act(self, board: Writer, resting: bool) -> None:
        state = board.state
        if state.started_at is None:
            entry_types.STARTED.write(board, {})
        for key, job in (finished := self.jobs.collect()):
            self.settle(board, key, job)
        if problems := _setup_problems(finished):
            return close_on(board, self.run, "error", error=problems)
        if state.dropped and state.members <= state.dropped:
            return close_on(board, self.run, "members")
        self.conclude(board)
        if not state.closed and (reason := bound_reached(self.until, state, board.now)):
            # Otherwise a run whose time went by in an outage would pass for the members' failure.
            for key, job in self.jobs.end_those_in_outages():
                self.settle(board, key, job)
            close_on(board, self.run, reason)
        if state.closed or (resting and not self.jobs):
            return None
        self.turns.resume(board)
        self.advance(board)
        if due := next_time_bound(self.until, state):
            self.wake_at(board, due[0])
        if not (state.closed or self._can_go_on()):
            close_on(board, self.run, "stalled")
        return None

    def _can_go_on(self) -> bool:
        """Without a call in flight, a time to wake at or somebody outside, a run would wait for ever."""
        if self.jobs or self.due is not None or not self.run.declared.gives_turns:
            return True
        return any(member.declared.external for member in self.spec.members)


def _setup_problems(finished: Iterable[tuple[object, Job]]) -> str:
    """Each problem once, after the names of those that it stopped."""
    stopped = defaultdict(list)
    for key, job in finished:
        if isinstance(job.error, SetupError):
            stopped[str(job.error)].append(str(key))
    return "\n".join(f"{listed(names)}: {problem}" for problem, names in stopped.items())
