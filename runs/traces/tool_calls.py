"""Matches the tool calls that models ask for with what came of them."""

from collections import deque
from dataclasses import dataclass

from runs.traces.reading.messages import ToolUse
from runs.traces.reading.steps import handoff_target

MOST_REMEMBERED = 200


@dataclass(slots=True)
class Asked:
    seq: int
    member: str
    name: str
    id: str
    hands_to: str
    has_span: bool = False
    has_result: bool = False


class ToolCalls:
    def __init__(self) -> None:
        self._asked: deque[Asked] = deque(maxlen=MOST_REMEMBERED)

    def add(self, asked: Asked) -> None:
        self._asked.append(asked)

    def at(self, seq: int) -> Asked | None:
        return next((asked for asked in reversed(self._asked) if asked.seq == seq), None)

    def run_by(self, tool: ToolUse, agent: str) -> Asked | None:
        """Returns the call that a tool's span carried out. Some models give every call the same id."""
        target = as_in_a_tool(handoff_target(tool))
        fitting = [
            asked
            for asked in self._asked
            if not asked.has_span
            and (asked.name == tool.name or (target and as_in_a_tool(asked.hands_to) == target))
            and (asked.id == tool.id or not (asked.id and tool.id))
        ]
        own = [asked for asked in fitting if asked.member == agent]
        return next(iter(own or fitting), None)

    def awaiting_results(self, member: str) -> dict[str, Asked]:
        """By id. Where tools have no spans, a result is seen only in the member's next prompt."""
        waiting = (asked for asked in self._asked if asked.member == member and not asked.has_result)
        return {asked.id: asked for asked in waiting if asked.id and not asked.hands_to}


def as_in_a_tool(agent: str) -> str:
    """A hand-off's tool is named after the agent, in lower case and with underscores for its spaces."""
    return agent.casefold().replace(" ", "_")
