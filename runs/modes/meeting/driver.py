"""Stored meetings. `runs.meeting.rounds` decides who hears what, the order of posts, and the caps."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from boards import entry_types
from boards.chain import Record
from boards.state import BoardState
from boards.writer import Writer
from runs.engine.lifecycle import close_on
from runs.engine.turn_source import marking
from runs.engine.turns import Turns
from runs.meeting.rounds import broken_cap, joined
from runs.modes.meeting.turns import MeetingTurns, draft_in
from runs.modes.swarm.driver import SwarmDriver
from runs.record.transcript import Call


@dataclass(frozen=True, slots=True)
class Waiting:
    """A draft, until its round ends."""

    fields: dict[str, Any]
    turn: Record
    entry: Record


class MeetingDriver(SwarmDriver):
    # A round is never stored with a voice missing.
    acts_past_a_bound = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.drafted: list[tuple[Call, Record]] = []

    def make_turns(self) -> Turns:
        return MeetingTurns(self.run, self.transcript, self.jobs, self.source)

    def apply(self, record: Record) -> None:
        super().apply(record)
        if record.type == entry_types.DRAFTED:
            self.drafted.append((self.transcript.conversations[record.member].calls[-1], record))
        elif record.type == entry_types.ROUND_STARTED or (
            record.type == entry_types.POST and "turn" in record.data
        ):
            # A round's posts are stored together, or not at all.
            self.drafted = []

    def closing_words(self, name: str, round: int) -> str:
        if self.spec.vote_rule:
            return super().closing_words(name, round)
        return f"This is round {round} of {self.spec.rounds}. Reply to what has been said."

    def end_round(self, board: Writer) -> None:
        outputs: dict[str, list[Waiting]] = defaultdict(list)
        for call, entry in self.drafted:
            if call.finished and (fields := self._fields_of(board, call, entry)):
                outputs[entry.member].append(Waiting(fields, call.finished, entry))
        self.drafted = []
        in_order = joined(self.turns.seats, outputs)
        if broken := broken_cap(board.state, [(name, draft.fields) for name, draft in in_order]):
            error = f"Round {board.state.round} was not stored: {broken[1]}."
            return close_on(board, self.run, "board_full", error=error, cap=broken[0])
        for _, draft in in_order:
            self._post(board, draft)
        self.decide(board)
        return None if board.state.closed else self._close_at_a_members_cap(board)

    def is_silenced(self, state: BoardState, name: str) -> bool:
        return name in state.dropped

    def _close_at_a_members_cap(self, board: Writer) -> None:
        """Ends the meeting before it pays for a reply that would keep its round from being stored."""
        state = board.state
        for name, seat in self.turns.seats.items():
            if (
                seat.declared.costs_a_call
                and name not in state.dropped
                and self.has_used_its_posts(state, name)
            ):
                error = f"No further round was begun: {name} has used all of its max_posts_per_member."
                return close_on(board, self.run, "board_full", error=error, cap="max_posts_per_member")
        return None

    def _fields_of(self, board: Writer, call: Call, entry: Record) -> dict[str, Any] | None:
        return self.source.copied_draft(board, entry) or draft_in(call, entry.data.get("tool"))

    def _post(self, board: Writer, draft: Waiting) -> None:
        if self.source.post_copy(board, draft.entry, draft.turn.seq):
            return
        cut_off = draft.turn.data.get("finish_reason") == "length"
        with marking(board, reused="reused" in draft.turn.data):
            board.post(draft.turn.member, draft.fields, turn=draft.turn.seq, cut_off=cut_off)
