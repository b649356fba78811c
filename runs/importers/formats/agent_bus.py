"""An agent bus: JSON Lines of {id, ts, from, to[], thread[], body}."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import Field

from boards.posts import EVERYONE
from runs.formats.parsing import parse
from runs.importers.transcript import (
    Key,
    LoggedRun,
    LogObject,
    Message,
    Source,
    epoch_ms,
    first_record,
    has_keys,
)

NOBODY = "(nobody)"


class BusMessage(LogObject):
    id: Key | None = None
    ts: datetime | None = None
    author: str = Field(alias="from")
    to: list[str] | str | None = None
    thread: list[Key] | None = None
    body: str | None


def recognises(document: Any) -> bool:
    return has_keys(first_record(document), "from", "body", "thread")


def read(source: Source) -> Iterator[LoggedRun]:
    yield LoggedRun(_message(record, place) for place, record in source.records())


def _message(record: Any, place: str) -> Message:
    line = parse(BusMessage, record, place)
    thread = line.thread or []
    return Message(
        line.author,
        line.body or "",
        key=line.id,
        to=_recipient([line.to] if isinstance(line.to, str) else line.to),
        reply_to=thread[0] if len(thread) == 1 else None,
        cites=thread if len(thread) > 1 else (),
        ms=epoch_ms(line.ts),
        fields={"ts": record.get("ts"), "to": line.to, **line.rest},
    )


def _recipient(names: list[str] | None) -> str | None:
    if names is None or EVERYONE in names:
        return None
    return ", ".join(names) or NOBODY
