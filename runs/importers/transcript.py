"""The one shape that every format is read into."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from runs.formats.files import json_records

type Key = str | int
"""A message's id in its source."""

type Usage = tuple[int, int]
"""Input and output tokens."""


@dataclass(slots=True)
class Message:
    """A `result` is expected to hold an answer, and an `ask` is a prompt that never holds one."""

    author: str
    text: str
    kind: str = "tell"
    key: Key | None = None
    to: str | None = None
    reply_to: Key | None = None
    cites: Sequence[Key] = ()
    seen: Sequence[Key] = ()
    round: int | None = None
    ms: int | None = None
    ballot: str | None = None
    usage: Usage = (0, 0)
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Evidence:
    """Something in the source that is not a message. With `member` and `seen`, it is a read."""

    type: str
    fields: dict[str, Any]
    ms: int | None = None
    member: str | None = None
    seen: Sequence[Key] = ()


@dataclass(slots=True)
class Entry:
    """An entry of one of the types that spans become, such as a tool call. It is stored as it is."""

    type: str
    data: dict[str, Any]
    texts: dict[str, str]
    ms: int | None = None


type Item = Message | Evidence | Entry


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a log's own scorer said of a run. It stands in place of comparing votes with the gold."""

    scored_by: str
    correct: bool | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """An error that stopped a run in its own tool, which makes it neither right nor wrong."""

    member: str
    message: str


@dataclass(slots=True)
class LoggedRun:
    """One run. Line formats give `items` lazily; transcripts that share a `key` are parts of one run."""

    items: Iterable[Item]
    name: str = ""
    key: str | None = None
    goal: str = ""
    gold: str | None = None
    task: str | None = None
    personas: Mapping[str, str] = field(default_factory=dict)
    usage: Usage = (0, 0)
    extractor: str | None = None
    also_right: Sequence[str] = ()
    choices: Sequence[str] = ()
    """By default they are looked for in the goal."""
    answer: str | None = None
    """The group's answer, where the log has one of its own."""
    verdict: Verdict | None = None
    failure: Failure | None = None
    fields: dict[str, Any] = field(default_factory=dict)


class Notes:
    """What the person importing should know about a file that went in all the same."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, note: str, place: str) -> None:
        self._counts[note] += 1
        self._first.setdefault(note, place)

    def lines(self) -> list[str]:
        return [
            f"{note} ({self._first[note]}{f' and {count - 1:,} more' if count > 1 else ''})"
            for note, count in self._counts.items()
        ]


@dataclass(slots=True)
class Source:
    """A file being read. `documents` are its JSON values with their lines, and can be walked once."""

    path: Path
    documents: Iterator[tuple[int, Any]]
    notes: Notes = field(default_factory=Notes)

    def records(self) -> Iterator[tuple[str, Any]]:
        return json_records(self.documents)


class LogObject(BaseModel):
    """The fields of a source's record that have a place of ours. The rest are kept as they are."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @property
    def rest(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def first_record(document: Any) -> Any:
    return document[0] if isinstance(document, list) and document else document


def epoch_ms(moment: datetime | None) -> int | None:
    """A time without a zone is UTC, so a file reads the same on every machine."""
    if moment is None:
        return None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
