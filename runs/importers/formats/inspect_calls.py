"""Finds which agent made each model call of an Inspect sample. Only its events say so."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from runs.formats.parsing import parse
from runs.importers.transcript import LogObject, epoch_ms


class Event(LogObject):
    event: str
    span_id: str | None = None
    timestamp: datetime | None = None
    completed: datetime | None = None
    input_refs: list[tuple[int, int]] | None = None

    @property
    def output(self) -> dict[str, Any] | None:
        match self.rest.get("output"):
            case {"choices": [{"message": dict(message)}, *_]}:
                return message
        return None


@dataclass(frozen=True, slots=True)
class ModelCall:
    event: Event
    agent: str | None

    @property
    def ms(self) -> int | None:
        return epoch_ms(self.event.completed or self.event.timestamp)


def model_calls(events: list[Event], place: str, within: str | None = None) -> Iterator[ModelCall]:
    """The calls that solved the sample, in order. Those of a scorer are no part of the conversation."""
    agents: dict[str | None, str | None] = {}
    scoring_spans: set[str | None] = set()
    in_scoring_step = False
    for event in events:
        rest = event.rest
        agent = agents.get(event.span_id, within)
        if event.event == "span_begin":
            span, parent = str(rest.get("id")), str(rest.get("parent_id"))
            is_agent = rest.get("type") in ("agent", "handoff")
            agents[span] = str(rest.get("name")) if is_agent else agents.get(parent, within)
            if rest.get("type") in ("scorer", "scorers") or parent in scoring_spans:
                scoring_spans.add(span)
        elif event.event == "step" and rest.get("type") == "scorer":
            in_scoring_step = rest.get("action") == "begin"
        elif in_scoring_step or event.span_id in scoring_spans:
            continue
        elif event.event == "model":
            yield ModelCall(event, agent)
        elif isinstance(rest.get("events"), list):
            # Before there were spans, a handoff or a subtask held its own events.
            inner = [parse(Event, each, place) for each in rest["events"]]
            name = rest.get("name") if event.event == "subtask" else rest.get("agent")
            yield from model_calls(inner, place, str(name) if name else agent)


def handed_to(events: list[Event]) -> set[str]:
    """The agents that the sample was handed off to. Inspect puts `[name]` before what each one said."""
    return {str(event.rest["agent"]) for event in events if event.event == "tool" and event.rest.get("agent")}
