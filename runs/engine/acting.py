"""Carries out a recorded reply on the board, and decides whether the member is called again."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from boards import entry_types
from boards.chain import Record
from boards.decisions import deciding_member
from boards.drafts import no_room
from boards.posts import Outcome, Refusal
from boards.preferences import PREFERENCE_LINES, read_preferences
from boards.text import listed, quoted
from boards.votes import VoteRule, has_vote_line, parse_vote
from boards.writer import Writer
from runs.engine import prompts
from runs.members.base import Reply, ToolCall
from runs.members.protocol import read_reply
from runs.members.tools import TOOLS
from runs.record.transcript import READ_TOOL, Call
from runs.spec.calls import asks_again, most_calls_a_turn
from runs.spec.members import MemberSpec
from runs.spec.run import RunSpec

MAX_TOOLS_PER_REPLY = 20
# Trying again cannot help, and a repeat only means that the member holds its position.
FINAL_REFUSALS = ("duplicate", "member_cap", "board_full", "turn_limit", "closed")
UNFINISHED = ("length", "content_filter", "error")


class Acting:
    def __init__(
        self,
        board: Writer,
        spec: RunSpec,
        seat: MemberSpec,
        turn: Record,
        earlier: Sequence[Call],
        second_ask: Callable[[], str],
    ) -> None:
        """`turn` is the recorded reply, and `earlier` the calls before it in the same turn."""
        self.board, self.spec, self.name, self.turn = board, spec, seat.name, turn
        self.second_ask = second_ask
        self.swarm = spec.declared.asks_for_votes
        self.must_vote = seat.votes or seat.name == deciding_member(spec.decide)
        self._has_calls_left = len(earlier) + 1 < most_calls_a_turn(spec, seat)
        self._has_a_retry_left = asks_again(spec, seat) and all(call.tool_results for call in earlier)
        self.has_posted = any(result.data.get("posted") for call in earlier for result in call.tool_results)
        self.cut_off = turn.data.get("finish_reason") in UNFINISHED
        self.finished = self.missed_a_key = False
        self.rule = board.state.rules.vote

    def carry_out(self, reply: Reply) -> bool:
        return self._use_tools(reply.tool_calls) if reply.tool_calls else self._say(reply.text)

    def submit(self, draft: dict[str, Any]) -> Outcome:
        return self.board.post(self.name, draft, turn=self.turn.seq, cut_off=self.cut_off)

    @property
    def may_go_on(self) -> bool:
        return self._has_calls_left and not no_room(self.board.state, self.name)

    @property
    def may_retry(self) -> bool:
        return self.may_go_on and self._has_a_retry_left

    @property
    def _owes_vote(self) -> bool:
        return self.swarm and self.name not in self.board.state.spoken

    def _say(self, text: str) -> bool:
        if self.cut_off and self.may_retry:
            return self._tell(prompts.CUT_OFF)
        actions = read_reply(text, self.rule)
        for key in actions.releases:
            self._tell(self._release(key))
        for key in actions.takes:
            self._tell(self._take(key))
        if self.missed_a_key and self.may_retry:
            # The rest of the reply was written in the belief that it would get the key.
            return self._tell(prompts.KEY_REFUSED)
        draft = actions.draft
        if draft is None or self._is_sign_off(draft["text"]):
            return self._ask_for_vote()
        if self.cut_off and _ends_in_its_vote(text, self.rule):
            self._tell(prompts.CUT_OFF_VOTE)
            return False
        if self._is_held_back(draft) and self._ask_for_vote():
            return True
        outcome = self.submit(draft)
        if isinstance(outcome, Refusal):
            self._tell(f"Your post was refused. {outcome.error}")
            return self.may_retry and outcome.code not in FINAL_REFUSALS
        return self._ask_for_vote() or self._ask_for_claim(draft["text"])

    def _is_held_back(self, draft: dict[str, Any]) -> bool:
        """Whether a draft gives way to a second ask. Posted, it could contradict the second reply.

        Edition 1 held back only an unreadable result, which would have used up the turn's one result.
        """
        if draft["kind"] == "result":
            return not self._is_whole_ballot(draft["text"])
        return self.spec.edition > 1 and draft["text"] != self.board.state.rules.said

    def _is_whole_ballot(self, text: str) -> bool:
        decide = self.spec.decide
        lacks_its_line = decide in PREFERENCE_LINES and not read_preferences(text, decide, self.rule)
        return bool(parse_vote(text, self.rule)) and not lacks_its_line

    def _ask_for_claim(self, text: str) -> bool:
        """Small models add a reason below the word, and then take it that their claim counted."""
        state = self.board.state
        if not self.may_retry or state.round is not None or self.name in state.confirmed:
            return False
        meant_one = any(line.strip() == state.rules.said for line in text.splitlines())
        return meant_one and self._tell(prompts.NOT_A_CLAIM.format(state.rules.said))

    def _is_sign_off(self, text: str) -> bool:
        """After posting with a tool, models tend to end with "I have posted it", which is for nobody."""
        return self.has_posted and text != self.board.state.rules.said and not has_vote_line(text, self.rule)

    def _ask_for_vote(self) -> bool:
        return self.may_retry and self.must_vote and self._owes_vote and self._tell(self.second_ask())

    def _tell(self, notice: str) -> bool:
        entry_types.NOTICE.write(self.board, {"member": self.name}, {"text": notice})
        return True

    def _use_tools(self, calls: Sequence[ToolCall]) -> bool:
        for call in calls[:MAX_TOOLS_PER_REPLY]:
            self.has_posted = False
            result = prompts.CUT_OFF_TOOL if self.cut_off else self._use(call)
            data: entry_types.ToolResult = {
                "member": self.name,
                "turn": self.turn.seq,
                "posted": self.has_posted or None,
            }
            entry_types.TOOL_RESULT.write(self.board, data, {"text": result})
        if len(calls) > MAX_TOOLS_PER_REPLY:
            self._tell(f"Only the first {MAX_TOOLS_PER_REPLY} tool calls of your reply were carried out.")
        return self.may_go_on and not self.finished and (self._owes_vote or not self.swarm)

    def _use(self, call: ToolCall) -> str:
        if call.name == READ_TOOL:
            return "Any new posts follow."
        if call.name not in (names := [tool["name"] for tool in TOOLS]):
            return f"There is no tool {quoted(call.name)}. The tools are {listed(names)}."
        if (arguments := _json_object(call.arguments)) is None:
            return "Not done: the arguments must be one JSON object."
        if call.name == "post":
            return self._post(tool_draft(arguments))
        return (self._take if call.name == "take" else self._release)(arguments.get("key"))

    def _post(self, draft: dict[str, Any]) -> str:
        text = draft.setdefault("text", "")
        is_result = draft.get("kind") == "result" and isinstance(text, str)
        may_try_again = self.turn.data["attempt"] == 0 and self._has_a_retry_left and self.must_vote
        if is_result and may_try_again and self._owes_vote and not self._is_whole_ballot(text):
            return f"Not posted. {self.second_ask()}"
        outcome = self.submit(draft)
        if isinstance(outcome, Refusal):
            self.finished |= outcome.code in FINAL_REFUSALS
            return f"Refused. {outcome.error}"
        self.has_posted = True
        self.finished |= outcome.post.text == self.board.state.rules.said
        return f"Posted as {outcome.post.id}."

    def _take(self, key: object) -> str:
        outcome = self.board.take(self.name, key, turn=self.turn.seq)
        self.missed_a_key |= isinstance(outcome, Refusal) and outcome.code not in FINAL_REFUSALS
        return _report("You now hold", outcome)

    def _release(self, key: object) -> str:
        return _report("You released", self.board.release(self.name, key, turn=self.turn.seq))


def tool_draft(arguments: dict[str, Any]) -> dict[str, Any]:
    """The draft in a call to the post tool. A blank argument counts as left out."""
    return {field: value for field, value in arguments.items() if value not in (None, "")}


def _report(done: str, outcome: Outcome) -> str:
    return outcome.error if isinstance(outcome, Refusal) else f"{done} {outcome.post.text}."


def _ends_in_its_vote(text: str, rule: VoteRule) -> bool:
    """Cut off there, "VOTE: 12" may have been going to say 125."""
    return has_vote_line(text, rule) and not has_vote_line(text.rpartition("\n")[0], rule)


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
