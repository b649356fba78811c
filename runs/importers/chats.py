"""Builds a run from chat messages, with each tool call folded beneath its speaker's post."""

from collections import defaultdict
from typing import Any

from runs.importers.transcript import Entry, Evidence, Item, Message
from runs.traces import entry_types
from runs.traces.reading.messages import Said, ToolUse
from runs.traces.reading.steps import handoff_target
from runs.traces.speakers import member_name


class Chat:
    def __init__(self) -> None:
        self._items: list[Item] = []
        self._posts = 0
        self._unplaced: dict[str, list[Entry]] = defaultdict(list)
        """For each speaker, the calls that it has made since its last post."""
        self._calls: dict[str, Entry] = {}

    def add(self, message: Message, said: Said) -> None:
        """`message` has the text of `said`, which may also hold tool calls and their results."""
        for call in said.calls:
            self.add_call(message.author, call, handoff_target(call))
        unmatched = [result for result in said.results if not self._add_result(result)]
        if said.reasoning:
            message.fields["reasoning"] = said.reasoning
        if unmatched:
            message.fields["results"] = [result.result for result in unmatched]
        if not message.text.strip():
            if any(value for key, value in message.fields.items() if key not in ("role", "tool_call_id")):
                self.keep(Evidence("message", message.fields, message.ms, message.author))
            return
        self._items.append(message)
        self._posts += 1
        for entry in self._unplaced.pop(message.author, ()):
            entry.data["post"] = self._posts
            self._items.append(entry)

    def add_call(self, speaker: str, call: ToolUse, hands_to: str = "") -> None:
        data: dict[str, Any] = {"member": member_name(speaker), "tool": call.name}
        if hands_to:
            data["to"] = member_name(hands_to)
        type = entry_types.HANDOFF if hands_to else entry_types.TOOL_CALL
        self._calls[call.id] = entry = Entry(type, data, {"arguments": call.arguments})
        self._unplaced[speaker].append(entry)

    def keep(self, evidence: Evidence) -> None:
        self._items.append(evidence)

    def items(self) -> list[Item]:
        return [*self._items, *(entry for entries in self._unplaced.values() for entry in entries)]

    def _add_result(self, result: ToolUse) -> bool:
        entry = self._calls.pop(result.id, None)
        if entry is not None:
            entry.texts["result"] = result.result or ""
        return entry is not None
