"""AutoGen AgentChat: a list of messages, a TaskResult, or a team's saved state."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from runs.formats.files import BadFile
from runs.formats.parsing import parse
from runs.importers.content import kind_for, text_of, unshown
from runs.importers.transcript import (
    Evidence,
    Item,
    LoggedRun,
    LogObject,
    Message,
    Source,
    Usage,
    epoch_ms,
    first_record,
    has_keys,
)

# An agent's reasoning, and the pieces of a message that then follows whole.
_NOT_SAID = ("ThoughtEvent", "ModelClientStreamingChunkEvent")


class Said(LogObject):
    source: str
    content: Any = None
    created_at: datetime | None = None


def recognises(document: Any) -> bool:
    if has_keys(document, "agent_states"):
        return True
    messages = document["messages"] if has_keys(document, "messages") else document
    return has_keys(first_record(messages), "source", "content", "type")


def read(source: Source) -> Iterator[LoggedRun]:
    for one_a_line, documents in groupby(source.documents, key=lambda entry: has_keys(entry[1], "source")):
        if one_a_line:
            yield LoggedRun(_message(value, f"line {line}") for line, value in documents)
            continue
        for line, document in documents:
            thread, fields = _thread(document, f"line {line}")
            messages = [_message(each, f"message {number}") for number, each in enumerate(thread, 1)]
            yield LoggedRun(messages, fields=fields)


def _thread(document: Any, place: str) -> tuple[list[Any], dict[Any, Any]]:
    match document:
        case list():
            return document, {}
        case {"messages": list(thread), **fields}:
            return thread, fields
        case {"agent_states": dict(states), **fields}:
            # The manager's key follows the team's class. The agents' own contexts repeat its thread.
            for name, state in states.items():
                if has_keys(state, "message_thread") and isinstance(state["message_thread"], list):
                    manager = {key: value for key, value in state.items() if key != "message_thread"}
                    return state["message_thread"], fields | {"agent_states": states | {name: manager}}
            raise BadFile(f"{place}: no manager in `agent_states` has a `message_thread`")
    raise BadFile(f"{place}: expected a list of messages, a TaskResult or a team's state")


def _message(value: Any, place: str) -> Item:
    said = parse(Said, value, place)
    if said.rest.get("type") in _NOT_SAID:
        return Evidence(said.rest["type"], value, ms=epoch_ms(said.created_at), member=said.source)
    fields = {**said.rest, **unshown(said.content), "created_at": value.get("created_at")}
    return Message(
        said.source,
        text_of(said.content),
        kind_for(said.source),
        ms=epoch_ms(said.created_at),
        fields=fields,
        usage=_usage(fields.get("models_usage")),
    )


def _usage(usage: Any) -> Usage:
    match usage:
        case {"prompt_tokens": int(sent), "completion_tokens": int(received)}:
            return sent, received
    return 0, 0
