"""Each member's conversation, as a fold over the record.

A call's entry holds only what that call added to the prompt. Drivers build prompts from this fold and
the Evidence tab shows them from it, so what people read is what the model was sent.
"""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from typing import Any

from boards import entry_types
from boards.chain import Record, posted
from boards.masking import Withheld
from boards.posts import WITHHELD, Posted
from boards.seating import Seating
from boards.spans import from_spans
from boards.votes import ANY_TEXT, VoteRule, split_reasoning
from runs.members.base import Exchange, Message, Reply, ToolCall
from runs.record.requests import request_text, task_text

READ_TOOL = "read"
# Some servers refuse an empty message, or a user's message straight after a tool's.
NO_REPLY = "(no reply)"


def reply_facts(reply: Reply) -> entry_types.CallFacts:
    """What an entry's data says of a member's or a judge's reply."""
    return {
        "model": reply.model,
        "parameters": dict(reply.parameters) or None,
        "finish_reason": reply.finish_reason,
        "usage": reply.usage,
        "usage_estimated": reply.usage_estimated or None,
    }


def reply_texts(reply: Reply) -> dict[str, str]:
    """The texts of a `turn` entry. `Call.as_reply` reads them back."""
    tool_calls = json.dumps([*map(asdict, reply.tool_calls)], ensure_ascii=False) if reply.tool_calls else ""
    optional = {
        "reasoning": reply.reasoning,
        "tool_calls": tool_calls,
        "stderr": reply.stderr,
        "sent_back": reply.sent_back,
    }
    return {"reply": reply.text, **{name: text for name, text in optional.items() if text}}


@dataclass(slots=True)
class Call:
    """One request to a member. A turn is a first call, and any further tries."""

    started: Record
    posts: list[Posted]
    system: str | None = None
    """The system prompt in force, which a fork can change."""
    rule: VoteRule = ANY_TEXT
    """The board's rule for votes, which says how the reply is read."""
    seating: Seating = field(default_factory=Seating)
    """The board's seating, which says under which names and in which order the posts are shown."""
    finished: Record | None = None
    tool_results: list[Record] = field(default_factory=list)

    @property
    def place(self) -> entry_types.Turn:
        """What the entry that ends this call says of which call it was."""
        started = entry_types.TURN_STARTED.data(self.started)
        return {
            "round": started.get("round"),
            "turn": started["turn"],
            "attempt": started["attempt"],
            "started": self.started.seq,
        }

    @property
    def prompt(self) -> dict[str, Any]:
        return dict(self.started.data["prompt"])

    @property
    def reply(self) -> str:
        return self.finished.texts.get("reply", "") if self.finished else ""

    @property
    def ms(self) -> int:
        return int(self.finished.data.get("ms", 0)) if self.finished else 0

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        stored = self.finished.texts.get("tool_calls", WITHHELD) if self.finished else WITHHELD
        return () if stored == WITHHELD else tuple(ToolCall(**fields) for fields in json.loads(stored))

    @property
    def sent_back(self) -> str:
        return self.finished.texts.get("sent_back", "") if self.finished else ""

    def as_reply(self) -> Reply:
        """What the member returned. Only for a call that was answered."""
        assert self.finished is not None
        data = self.finished.data
        return Reply(
            text=self.reply,
            reasoning=self.finished.texts.get("reasoning", ""),
            finish_reason=data.get("finish_reason"),
            model=data.get("model"),
            parameters=data.get("parameters", {}),
            tool_calls=self.tool_calls,
            sent_back=self.sent_back,
            usage_estimated=data.get("usage_estimated", False),
            **data.get("usage", {}),
        )

    def response(self) -> list[Message]:
        """The reply as later prompts hold it, with what each tool answered."""
        answered = list(zip(self.tool_calls, self.tool_results, strict=False))
        text = split_reasoning(self.reply, self.rule.reader)[1] or ("" if answered else NO_REPLY)
        results = [Message("tool", result.texts["text"], answers=call) for call, result in answered]
        calls = tuple(call for call, _ in answered)
        return [Message("assistant", text, calls, sent_back=self.sent_back), *results]

    def request(self) -> Message:
        return Message("user", request_text(self.prompt, self.as_read(), self.rule))

    def as_read(self) -> list[Posted]:
        """Returns the posts as the member gets them."""
        return self.seating.as_read_by(self.started.member, self.posts)


@dataclass(slots=True)
class Conversation:
    system: str | None = None
    calls: list[Call] = field(default_factory=list)
    """Those that were answered. A failed call leaves no trace in later prompts."""
    history: list[Exchange] = field(default_factory=list)
    pending: Call | None = None
    cursor: int = 0
    turns: int = 0
    round: int = 0
    failures: int = 0
    """In a row."""
    notices: list[str] = field(default_factory=list)
    """What the board has to tell the member in its next prompt."""

    @property
    def asked_to_read(self) -> bool:
        return bool(self.calls) and any(call.name == READ_TOOL for call in self.calls[-1].tool_calls)

    def calls_of_turn(self, number: int) -> list[Call]:
        """The answered calls of the latest turn, if it has that number."""
        newest_first = takewhile(lambda call: call.started.data["turn"] == number, reversed(self.calls))
        return [*newest_first][::-1]

    def messages(self, call: Call) -> list[Message]:
        messages = [Message("system", call.system)] if call.system else []
        calls = [*(earlier for earlier in self.calls if earlier.started.seq < call.started.seq), call]
        oldest, *later = _within_window(calls)
        messages.append(oldest.request() if oldest is calls[0] else _reopening(calls[0], oldest, call))
        for answered, following in zip([oldest, *later], later, strict=False):
            messages += answered.response()
            _add_request(messages, following)
        return messages


class Transcript:
    def __init__(self) -> None:
        self.seq = 0
        self._rule, self._seating = ANY_TEXT, Seating()
        self.posts: list[Posted] = []
        self.conversations: dict[str, Conversation] = defaultdict(Conversation)
        self.calls: dict[int, Call] = {}
        """By the seq of their `turn_started` entries."""

    def apply(self, record: Record) -> None:
        self.seq = record.seq
        match record.type:
            case entry_types.OPENED:
                self._rule = VoteRule.from_json(record.data["rules"]["vote"])
                self._seating = Seating(**record.data["rules"].get("seating", {}))
            case entry_types.POST:
                self.posts.append(posted(record))
            case entry_types.TURN_STARTED:
                self._start(self.conversations[record.member], record)
            case entry_types.TURN:
                self._finish(self.conversations[record.member], record)
            case entry_types.NOTICE:
                self.conversations[record.member].notices.append(record.texts["text"])
            case entry_types.TOOL_RESULT:
                self.conversations[record.member].calls[-1].tool_results.append(record)
            case entry_types.WITHHELD:
                self._withhold(Withheld.by([record]))
        if record.type == entry_types.HELD or (
            record.type == entry_types.POST and record.data["kind"] == "result"
        ):
            self.conversations[record.member].failures = 0

    def _withhold(self, withheld: Withheld) -> None:
        """So that a driver which has read a text already sends it to no member again."""
        for post in self.posts:
            withheld.mask_post(post)
        systems: dict[str, str | None] = {}
        for call in self.calls.values():
            member = call.started.member
            call.started = withheld.mask(call.started)
            call.finished = call.finished and withheld.mask(call.finished)
            call.tool_results = list(map(withheld.mask, call.tool_results))
            call.system = systems[member] = call.prompt.get("system", systems.get(member))
        for member, conversation in self.conversations.items():
            conversation.system = systems.get(member)
            conversation.history[:] = [Exchange(call.as_read(), call.reply) for call in conversation.calls]

    def _start(self, conversation: Conversation, record: Record) -> None:
        prompt = record.data["prompt"]
        posts = [self.posts[number - 1] for number in from_spans(prompt.get("posts", ()))]
        conversation.system = prompt.get("system", conversation.system)
        call = Call(record, posts, conversation.system, self._rule, self._seating)
        conversation.pending = self.calls[record.seq] = call
        conversation.round = record.data.get("round", 0)

    def _finish(self, conversation: Conversation, record: Record) -> None:
        call, conversation.pending = conversation.pending, None
        conversation.round = record.data.get("round", 0)
        if call:
            call.finished = record
        if call is None or record.data.get("failed"):
            conversation.failures += 1
            return
        conversation.calls.append(call)
        conversation.history.append(Exchange(call.as_read(), call.reply))
        conversation.cursor = call.started.data["cursor"]
        conversation.turns = call.started.data["turn"] + 1
        conversation.failures = 0
        conversation.notices.clear()


def _within_window(calls: list[Call]) -> list[Call]:
    """Returns those of a member's calls that it remembers at the last of them."""
    latest = calls[-1].started.data
    if "window" not in latest:
        return calls
    return [call for call in calls if call.started.data["round"] >= latest["round"] - latest["window"]]


def _reopening(first: Call, oldest: Call, latest: Call) -> Message:
    """Returns what a member's conversation starts with once its first call is forgotten.

    The task is never forgotten. It takes the place of a request whose posts came from before the window.
    """
    task, now = task_text(first.prompt), latest.started.data
    is_at_the_edge = now["window"] and oldest.started.data["round"] == now["round"] - now["window"]
    return Message("user", task if is_at_the_edge else f"{task}\n\n{oldest.request().text}")


def _add_request(messages: list[Message], call: Call) -> None:
    request = call.request()
    if messages[-1].role != "tool":
        messages.append(request)
    elif call.started.data["attempt"] == 0:
        messages += [Message("assistant", NO_REPLY), request]
    elif request.text:
        messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n\n{request.text}")
