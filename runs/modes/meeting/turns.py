"""A member's turn in a meeting. What it writes waits, as a draft, for the end of the round."""

import json
from typing import Any

from boards import entry_types
from boards.drafts import check_draft
from boards.posts import WITHHELD, Accepted, Outcome, Posted, Refusal
from boards.spans import to_spans
from boards.visibility import Delivery
from boards.writer import Writer
from runs.engine.acting import Acting, tool_draft
from runs.engine.prompts import voting_rules
from runs.engine.turns import Turns
from runs.meeting.rounds import batch_for
from runs.members.base import ToolCall
from runs.members.protocol import read_reply
from runs.record.transcript import Call

NO_KEYS = "A meeting has no keys."


class Drafting(Acting):
    tools_used = 0

    def submit(self, draft: dict[str, Any]) -> Outcome:
        """The entry points into the recorded reply, so that no further copy of the text needs withholding."""
        judged = check_draft(self.board.state, self.name, draft)
        if isinstance(judged, Refusal) and not self._is_for_the_round(judged):
            return super().submit(draft)
        tool = self.tools_used - 1 if self.tools_used else None
        entry_types.DRAFTED.write(self.board, {"member": self.name, "turn": self.turn.seq, "tool": tool})
        return Accepted(Posted(0, self.name, draft["kind"], draft["text"]), self.board.state.head)

    def _is_for_the_round(self, refusal: Refusal) -> bool:
        """Caps are tested on the round as a whole, but a model may first shorten its post."""
        may_shorten = self.may_go_on if self.tools_used else self.may_retry
        return refusal.code in ("board_full", "member_cap") or (
            refusal.code == "too_long" and not may_shorten
        )

    def _use(self, call: ToolCall) -> str:
        self.tools_used += 1
        result = super()._use(call)
        return "It will be posted when the round ends." if self.has_posted else result

    def _take(self, key: object) -> str:
        return NO_KEYS

    _release = _take


class VotingDrafting(Drafting):
    """Asks a model again for a vote that it left out, as a swarm does."""

    has_result = False

    def submit(self, draft: dict[str, Any]) -> Outcome:
        outcome = super().submit(draft)
        self.has_result |= outcome.ok and draft["kind"] == "result"
        return outcome

    @property
    def _owes_vote(self) -> bool:
        return self.turn.data["attempt"] == 0 and not self.has_result


class MeetingTurns(Turns):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.acting = VotingDrafting if self.spec.vote_rule else Drafting

    def hand_over(self, board: Writer, name: str, attempt: int) -> Delivery:
        """The round before, and any earlier one that a failed turn left unread."""
        after, horizon = self.transcript.conversations[name].cursor, board.state.visibility.horizon or 0
        batch, muted = batch_for(name, self.transcript.posts[after:horizon]), board.state.visibility.muted
        numbers = [post.number for post in batch if post.number not in muted or post.author == name]
        if numbers:
            handed: entry_types.Delivery = {
                "member": name,
                "after": after,
                "cursor": horizon,
                "posts": to_spans(numbers),
            }
            entry_types.DELIVERY.write(board, handed)
        return Delivery(numbers, horizon, 0)

    def opening(self) -> str:
        """The goal is not repeated here: it is the seed post."""
        return voting_rules(self.seated_spec())


def draft_in(call: Call, tool: int | None) -> dict[str, Any] | None:
    """What a `drafted` entry points to. None if the reply has been withheld since."""
    if call.reply == WITHHELD:
        return None
    if tool is None:
        return read_reply(call.reply, call.rule).draft
    return tool_draft(json.loads(call.tool_calls[tool].arguments))
