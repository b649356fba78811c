"""Swarms: in each round every member takes one turn, at the same time, knowing only earlier rounds."""

from boards.agreement import agreed
from boards.state import BoardState
from boards.writer import Writer
from runs.engine.driver import Driver
from runs.engine.lifecycle import close_on
from runs.engine.prompts import round_prompt


class SwarmDriver(Driver):
    def conclude(self, board: Writer) -> None:
        state = board.state
        self.source.play(board)
        if self.source.is_live and board.now >= self._deadline(state):
            for name in self.awaited(state):
                if self.is_external(name):
                    error = f"No result within the time limit of {self.spec.turn_timeout}."
                    self.turns.fail(board, name, error, {"round": state.round, "cause": "timeout"})
        # A round with a voice missing decides nothing. The bound that silenced it closes the run next.
        if self._round_is_over(state) and not self.left_a_reply_out:
            self.end_round(board)

    def end_round(self, board: Writer) -> None:
        self.decide(board)

    def decide(self, board: Writer) -> None:
        """Closes the run, if this round was its last."""
        state = board.state
        if self.source.closes_round(board):
            return
        if state.members <= state.dropped:
            close_on(board, self.run, "members")
        elif self.until.agreed and agreed(state.members, state.votes, state.dropped):
            close_on(board, self.run, "agreed")
        elif state.confirmed:
            close_on(board, self.run, "done", verified=False)
        elif state.round == self.spec.rounds:
            close_on(board, self.run, "rounds")

    def advance(self, board: Writer) -> None:
        state = board.state
        seq = state.head.seq
        if self._round_is_over(state):
            board.append("round_started", {"round": (state.round or 0) + 1})
        for name in self.awaited(state):
            if self.has_yet_to_begin(board, name):
                self.turns.begin(board, name, self.closing_words(state.round or 0))
            elif self.is_external(name) and self.source.is_live:
                self.wake_at(board, self._deadline(state))
        if state.head.seq > seq and self.source.owes():
            # No call may be in flight, as the record may answer every turn that has just begun.
            self.wake_at(board, board.now)

    def has_yet_to_begin(self, board: Writer, name: str) -> bool:
        takes_turns = name in self.turns.seats and not self.is_external(name)
        has_begun = self.transcript.conversations[name].round == board.state.round
        return takes_turns and not has_begun and name not in board.state.dropped

    def closing_words(self, round: int) -> str:
        return round_prompt(self.spec, round)

    def awaited(self, state: BoardState) -> list[str]:
        return [
            name for name in self.turns.seats if name not in state.dropped and not self._done(state, name)
        ]

    def _round_is_over(self, state: BoardState) -> bool:
        return not self.awaited(state) and not self.source.owes()

    def _done(self, state: BoardState, name: str) -> bool:
        conversation = self.transcript.conversations[name]
        if not self.source.is_live:
            return not self.source.owes(name)
        if self.is_external(name) and name in state.spoken:
            return True
        return conversation.round == state.round and not conversation.pending

    def is_external(self, name: str) -> bool:
        return self.turns.seats[name].declared.external

    def _deadline(self, state: BoardState) -> int:
        return max(state.round_started_at, state.started_at or 0) + round(self.spec.turn_seconds * 1000)
