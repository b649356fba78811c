"""LangChain's messages in any of their three JSON forms, and LangGraph's states, histories and streams."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from runs.importers.formats import message_list
from runs.importers.formats.message_list import Found, chosen_lists, lists_in, transcript_of
from runs.importers.transcript import LoggedRun, Notes, Source
from runs.traces.reading.messages import is_langchain_message, unwrapped

_STATE_KEYS = ("values", "channel_values", "state", "output", "outputs", "result", "data")


def recognises(document: Any) -> bool:
    if is_langchain_message(document):
        return True
    return any(is_langchain_message(found.messages[-1]) for found in lists_in(document))


def read(source: Source) -> Iterator[LoggedRun]:
    documents = list(source.documents)
    if all(is_langchain_message(document) for _, document in documents):
        documents = [(1, [document for _, document in documents])]
    # The notes on which list was taken are left to whichever way the file is then read.
    lists = [
        found
        for _, document in documents
        if any(lists_in(document))
        for found in chosen_lists(document, Notes(), "")
    ]
    if len(lists) > 1 and all(map(_node_of, lists)):
        messages = [message for found in lists for message in _as_said_by_node(found)]
        others = [document for _, document in documents if not any(lists_in(document))]
        yield transcript_of(messages, {"other_updates": others} if others else {})
        return
    states = _latest_states(lists)
    if len(states) == len(lists):
        yield from message_list.read(replace(source, documents=iter(documents)))
        return
    source.notes.add("earlier states of a thread repeat its last, which alone is kept", "the whole file")
    for found in states:
        fields = {key: value for key, value in found.holder.items() if value is not found.messages}
        yield transcript_of(found.messages, fields)


def _node_of(found: Found) -> str:
    """A stream of updates gives each node's new messages under its name."""
    path = [step for step in found.path if isinstance(step, str)]
    is_update = len(path) == 2 and path[1] == "messages" and path[0] not in _STATE_KEYS
    return path[0] if is_update and found.path[-2] == path[0] else ""


def _as_said_by_node(found: Found) -> Iterator[dict[str, Any]]:
    for message in map(unwrapped, found.messages):
        is_unnamed = message.get("role") in ("ai", "assistant") and not message.get("name")
        yield {**message, "name": _node_of(found)} if is_unnamed else message


def _latest_states(lists: list[Found]) -> list[Found]:
    """Leaves out each list whose messages a longer one also holds, as their ids show."""
    holders: dict[str, set[str]] = {}
    superseded: set[int] = set()
    for found in sorted(lists, key=lambda found: -len(found.messages)):
        ids = [unwrapped(message).get("id") for message in found.messages]
        if not all(isinstance(each, str) for each in ids):
            continue
        own = set(map(str, ids))
        if own <= holders.get(str(ids[-1]), set()):
            superseded.add(id(found))
        else:
            holders |= dict.fromkeys(own - holders.keys(), own)
    return [found for found in lists if id(found) not in superseded]
