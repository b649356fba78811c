"""A goal episode's folder. Only the four files named here are opened: `agents/` can hold secrets."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from runs.formats.files import BadFile, json_documents
from runs.formats.parsing import parse
from runs.importers.content import text_of, unshown
from runs.importers.transcript import (
    Evidence,
    Item,
    Key,
    LoggedRun,
    LogObject,
    Message,
    Source,
    Usage,
    epoch_ms,
    first_record,
    has_keys,
)

ROOM = "room.ndjson"
EPISODE = "episode.json"
EVIDENCE = {"policy.ndjson": "policy", "checks.ndjson": "check"}


class Sender(LogObject):
    member_id: Key | None = None
    name: str | None = None


class Said(LogObject):
    id: Key | None = None
    sender: Sender
    content: Any
    reply_to_message_id: Key | None = None
    created_at: datetime | None = None


class Episode(LogObject):
    goal: Any = None
    agents: Any = None
    totals: dict[str, Any] | None = None


def recognises(document: Any) -> bool:
    return has_keys(first_record(document), "sequence", "sender", "content")


def companions(room: Path) -> list[Path]:
    paths = (room.with_name(name) for name in (EPISODE, *EVIDENCE))
    return [path for path in paths if room.name == ROOM and path.is_file() and not path.is_symlink()]


def read(source: Source) -> Iterator[LoggedRun]:
    beside = {path.name: path for path in companions(source.path)}
    if EPISODE in beside:
        summary = next(_documents(beside[EPISODE]), None)
    else:
        summary = {}
        source.notes.add("the goal, the end and the token totals are unknown", f"no {EPISODE}")
    episode = parse(Episode, summary, EPISODE)
    goal = text_of(episode.goal)
    yield LoggedRun(
        _items(source, _names(episode), beside),
        name=goal,
        goal=goal,
        usage=_usage(episode.totals or {}),
        fields={"episode": summary} if summary else {},
    )


def _documents(path: Path) -> Iterator[Any]:
    try:
        yield from (document for _, document in json_documents(path))
    except BadFile as error:
        raise BadFile(f"{path.name}: {error}") from None


def _names(episode: Episode) -> dict[str, str]:
    agents = episode.agents if isinstance(episode.agents, list) else []
    return {
        str(agent["member_id"]): str(agent["name"])
        for agent in agents
        if has_keys(agent, "member_id", "name") and agent["name"]
    }


def _usage(totals: dict[str, Any]) -> Usage:
    """A total that is not split into input and output is counted as input."""
    match totals:
        case {"tokens": int(total), "output_tokens": int(received)}:
            return total - received, received
        case {"input_tokens": int(sent), "output_tokens": int(received)}:
            return sent, received
        case {"tokens": int(total)} | {"total_tokens": int(total)}:
            return total, 0
        case {"tokens": dict(tokens)} | {"usage": dict(tokens)}:
            return _usage(tokens)
    return 0, 0


def _items(source: Source, names: dict[str, str], beside: dict[str, Path]) -> Iterator[Item]:
    for place, record in source.records():
        said = parse(Said, record, place)
        member = said.sender.member_id
        if member is not None:
            # A member keeps the first name it is known by, even where later lines give none.
            author = names.setdefault(str(member), said.sender.name or str(member))
        else:
            author = said.sender.name or "unknown"
        yield Message(
            author,
            text_of(said.content),
            key=said.id,
            reply_to=said.reply_to_message_id,
            ms=epoch_ms(said.created_at),
            fields={"sender": record["sender"], "created_at": record.get("created_at")}
            | unshown(said.content)
            | said.rest,
        )
    for name, kind in EVIDENCE.items():
        for event in _documents(beside[name]) if name in beside else ():
            yield Evidence(kind, event if isinstance(event, dict) else {"value": event})
