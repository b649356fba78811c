"""The values that pass between a board and those who use it."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

KINDS = ("ask", "tell", "result", "claim", "release", "hold")
RUNNER = "runner"
EVERYONE = "all"
PERSON_PREFIX = "person:"
WITHHELD = "[withheld]"

_POST_ID = re.compile(r"p([1-9][0-9]{0,11})")


def post_id(number: int) -> str:
    return f"p{number}"


def post_number(identifier: str) -> int | None:
    match = _POST_ID.fullmatch(identifier)
    return int(match[1]) if match else None


def is_person(author: str) -> bool:
    return author.startswith(PERSON_PREFIX)


def is_member(author: str) -> bool:
    return author != RUNNER and not is_person(author)


@dataclass(slots=True)
class Posted:
    """A post as readers get it. The text of a withheld post is already replaced."""

    number: int
    author: str
    kind: str
    text: str
    at: int = 0
    to: str | None = None
    re_number: int | None = None
    re_author: str | None = None
    cites: tuple[int, ...] = ()
    round: int | None = None
    vote: str | None = None
    seq: int = 0
    turn: int | None = None
    """The `seq` of the recorded reply that this post came from."""
    cut_off: bool = False
    reused: bool = False
    """A replay took it from its source's record."""
    rewritten_by: str | None = None
    """In a replay, the person whose words these are, though members read them as the author's."""
    conflicting: bool | None = None
    """True if it gives a different answer as well as the one that counts as its vote."""
    withheld: bool = False

    @property
    def id(self) -> str:
        return post_id(self.number)

    @property
    def parents(self) -> tuple[int, ...]:
        if self.re_number is None or self.re_number in self.cites:
            return self.cites
        return (self.re_number, *self.cites)

    def as_json(self) -> dict[str, Any]:
        shown = {"id": self.id, "from": self.author, "kind": self.kind, "text": self.text, "at": self.at}
        if self.to is not None:
            shown["to"] = self.to
        if self.re_number is not None:
            shown["re"] = {"id": post_id(self.re_number), "from": self.re_author}
        if self.cites:
            shown["cites"] = [post_id(number) for number in self.cites]
        if self.round is not None:
            shown["round"] = self.round
        if self.cut_off:
            shown["cut_off"] = True
        if self.conflicting:
            shown["conflicting"] = True
        if self.reused:
            shown["reused"] = True
        if self.rewritten_by:
            shown["rewritten_by"] = self.rewritten_by
        if self.withheld:
            shown["withheld"] = True
        return shown


@dataclass(frozen=True, slots=True)
class Head:
    """The newest entry of a chain. Whoever keeps one can later prove what the record held."""

    seq: int
    hash: str

    def as_json(self) -> dict[str, Any]:
        return {"seq": self.seq, "hash": self.hash}


@dataclass(frozen=True, slots=True)
class Accepted:
    post: Posted
    head: Head
    ok: Literal[True] = True

    def as_json(self) -> dict[str, Any]:
        return {"ok": True, "post": self.post.as_json(), "head": self.head.as_json()}


@dataclass(frozen=True, slots=True)
class Refusal:
    code: str
    error: str
    details: dict[str, Any] = field(default_factory=dict)
    ok: Literal[False] = False

    def as_json(self) -> dict[str, Any]:
        return {"ok": False, "code": self.code, "error": self.error, **self.details}


type Outcome = Accepted | Refusal


@dataclass(frozen=True, slots=True)
class Page:
    posts: list[Posted]
    cursor: int
    waiting: int

    def as_json(self) -> dict[str, Any]:
        posts = [post.as_json() for post in self.posts]
        return {"posts": posts, "cursor": self.cursor, "waiting": self.waiting}
