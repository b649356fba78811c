"""Swarms: members take turns in rounds. By default all speak at once, knowing only earlier rounds."""

from collections.abc import Callable
from functools import partial

from boards import entry_types
from boards.chain import Record
from boards.decisions import deciding_member
from boards.state import BoardState
from boards.writer import Writer
from runs.engine.driver import Driver
from runs.engine.lifecycle import close_on
from runs.engine.prompts import round_prompt
from runs.engine.turns import Turns
from runs.models import Run
from runs.modes.swarm.schedule import Schedule
from runs.spec.arrangement import Group, seating_of, takes_the_floor


class SwarmDriver(Driver):
    def __init__(self, run: Run, epoch: int, watcher: Callable[[Record], None] | None = None) -> None:
        super().__init__(run, epoch, watcher)
        self._seated_for: Turns | None = None
        self._schedule = Schedule(self.spec, 0)
        self._called: Group | None = None
        self._takes_the_floor = self._awaits_outsiders = False

    def conclude(self, board: Writer) -> None:
        state = board.state
        self._prepare_round(board)
        self.source.play(board)
        if self.source.is_live and board.now >= self._deadline(state):
            for name in self.awaited(state):
                if self.is_external(name) and state.round_for(name) == state.round:
                    error = f"No result within the time limit of {self.spec.turn_timeout}."
                    self.turns.fail(board, name, error, {"round": state.round, "cause": "timeout"})
        # A round with a voice missing decides nothing. The bound that silenced it closes the run next.
        if self._round_is_over(state) and not self.left_a_reply_out:
            self.end_round(board)

    def end_round(self, board: Writer) -> None:
        self.decide(board)

    def decide(self, board: Writer) -> None:
        """Closes the run, if this round was its last."""
        if not self.source.closes_round(board) and (reason := self._end_reason(board.state)):
            close_on(board, self.run, reason, verified=False if reason == "done" else None)

    def advance(self, board: Writer) -> None:
        state = board.state
        seq = state.head.seq
        if self._round_is_over(state):
            entry_types.ROUND_STARTED.write(board, {"round": (state.round or 0) + 1})
            self._prepare_round(board)
        speakers = self._speakers(state)
        if speakers is not self._called:
            self._call(board, speakers)
        if self._awaits_outsiders and any(map(self.is_external, self.awaited(state))):
            self.wake_at(board, self._deadline(state))
        if state.head.seq > seq and (self.source.owes() or not speakers):
            # No call may be in flight: the record may answer every turn, or nobody speaks in this round.
            self.wake_at(board, board.now)

    def _call(self, board: Writer, speakers: Group) -> None:
        """Gives a group the floor, and begins those of its turns that have not begun."""
        state, self._called = board.state, speakers
        if (self._takes_the_floor or state.floor is not None) and state.floor != set(speakers):
            entry_types.FLOOR.write(board, {"speakers": speakers})
        for name in self.awaited(state):
            if self.has_yet_to_begin(board, name):
                self.turns.begin(board, name, self.closing_words(name, state.round or 0))
        self._awaits_outsiders = self.source.is_live and any(map(self.is_external, speakers))

    def has_yet_to_begin(self, board: Writer, name: str) -> bool:
        state, seat = board.state, self.turns.seats.get(name)
        if seat is None or self.is_silenced(state, name):
            return False
        begun_in = (
            state.round_for(name) if self.is_external(name) else self.transcript.conversations[name].round
        )
        if begun_in == state.round:
            return False
        if not seat.speaks_last:
            return seat.speaks_in(state.round or 0)
        is_done = partial(self._done, state)
        return bool(self._schedule.next_in_the_round(is_done)) or self._has_reached_its_close(state)

    def closing_words(self, name: str, round: int) -> str:
        return round_prompt(self.spec, self.turns.seats[name], round)

    def awaited(self, state: BoardState) -> list[str]:
        return [name for name in self._speakers(state) if not self._done(state, name)]

    def is_external(self, name: str) -> bool:
        return self.turns.seats[name].declared.external

    def _prepare_round(self, board: Writer) -> None:
        """Works out who speaks. In a fork, members' places can differ from those of the round before."""
        spec, round = self._schedule.spec, board.state.round or 0
        if self._seated_for is not self.turns:
            self._seated_for = self.turns
            spec = self.turns.seated_spec()
            self._takes_the_floor = takes_the_floor(spec)
            if (seating := seating_of(spec).as_json()) != board.state.seating.as_json():
                entry_types.RESEATED.write(board, {"seating": seating})
        if spec is not self._schedule.spec or round != self._schedule.round:
            self._schedule = Schedule(spec, round)

    def _speakers(self, state: BoardState) -> Group:
        """Returns the group whose turn it is, or nobody once the round is over."""
        is_done = partial(self._done, state)
        if group := self._schedule.next_in_the_round(is_done):
            return group
        closing = self._schedule.next_to_close(is_done)
        return closing if closing and self._has_reached_its_close(state) else []

    def _has_reached_its_close(self, state: BoardState) -> bool:
        """Whether those who speak last are to speak now, given that the rest of the round is over."""
        return self._end_reason(state) not in (None, "members")

    def _end_reason(self, state: BoardState) -> str | None:
        """Returns why the run ends after this round, if it does."""
        regulars = [name for name, seat in self.turns.seats.items() if not seat.speaks_last]
        if state.dropped.issuperset(regulars):
            return "members"
        if self._agreement_ends_it(state):
            return "agreed"
        if state.confirmed:
            return "done"
        if state.round == self.spec.rounds:
            return "rounds"
        return "board_full" if all(self.is_silenced(state, name) for name in regulars) else None

    def _agreement_ends_it(self, state: BoardState) -> bool:
        decider = self.turns.seats.get(deciding_member(self.spec.decide) or "")
        lacks_the_decision = decider and not decider.speaks_last and decider.name not in state.votes
        return self._schedule.spec.ends_on_agreement and state.agreed and not lacks_the_decision

    def _round_is_over(self, state: BoardState) -> bool:
        return not self._speakers(state) and not self.source.owes()

    def _done(self, state: BoardState, name: str) -> bool:
        conversation = self.transcript.conversations[name]
        if name in state.dropped:
            return True
        if not self.source.is_live:
            return not self.source.owes(name)
        if conversation.pending:
            return False
        has_spoken = conversation.round == state.round or (self.is_external(name) and name in state.spoken)
        return has_spoken or self.is_silenced(state, name)

    def is_silenced(self, state: BoardState, name: str) -> bool:
        """Whether the rounds go on without it."""
        return name in state.dropped or self.has_used_its_posts(state, name)

    def has_used_its_posts(self, state: BoardState, name: str) -> bool:
        """Edition 1 took no notice, and went on calling such a member."""
        return self.spec.edition > 1 and state.posts_by[name] >= state.rules.caps.max_posts_per_member

    def _deadline(self, state: BoardState) -> int:
        return max(state.floor_given_at, state.started_at or 0) + round(self.spec.turn_seconds * 1000)
