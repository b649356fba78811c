"""A board's event log: JSON Lines of {ts, type, id, …}, where `id` is the member."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import Field, FiniteFloat

from boards.posts import KINDS
from runs.formats.parsing import parse
from runs.importers.times import number_ms
from runs.importers.transcript import (
    Evidence,
    Item,
    Key,
    LoggedRun,
    LogObject,
    Message,
    Source,
    epoch_ms,
    first_record,
    has_keys,
)


class Event(LogObject):
    ts: FiniteFloat | datetime | None = None
    type: str
    id: Key | None = None


class Parent(LogObject):
    id: Key


class Post(LogObject):
    id: Key | None = None
    author: str | None = Field(None, alias="from")
    kind: str = "tell"
    text: str
    to: str | None = None
    re: Parent | Key | None = None
    cites: list[Key] | None = None
    round: int | None = None


def recognises(document: Any) -> bool:
    return has_keys(first_record(document), "ts", "type")


def read(source: Source) -> Iterator[LoggedRun]:
    yield LoggedRun(_item(record, place) for place, record in source.records())


def _item(record: Any, place: str) -> Item:
    event = parse(Event, record, place)
    ms = number_ms(event.ts) if isinstance(event.ts, float) else epoch_ms(event.ts)
    member = None if event.id is None else str(event.id)
    # A refused post is logged as an event without one.
    if event.type == "post" and record.get("post") is not None:
        return _message(parse(Post, record["post"], f"{place}, post"), record, member, ms)
    if event.type == "read" and isinstance(posts := record.get("posts"), list):
        seen = [str(post.get("id") if isinstance(post, dict) else post) for post in posts]
        return Evidence("read", record | {"posts": seen}, ms, member, seen)
    return Evidence(event.type, record, ms, member)


def _message(post: Post, record: dict[str, Any], member: str | None, ms: int | None) -> Message:
    fields = {name: value for name, value in record.items() if name not in ("post", "type")}
    fields["post"] = post.rest | ({} if post.kind in KINDS else {"kind": post.kind})
    return Message(
        post.author or member or "unknown",
        post.text,
        post.kind if post.kind in KINDS else "tell",
        key=post.id,
        to=post.to,
        reply_to=post.re.id if isinstance(post.re, Parent) else post.re,
        cites=post.cites or (),
        round=post.round,
        ms=ms,
        fields=fields,
    )
