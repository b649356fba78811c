"""The hash chain. `docs/record.md` specifies these bytes; stored runs depend on them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from boards import entry_types
from boards.canonical import canonical
from boards.details import Detail, details_in, put_at, value_at, with_details
from boards.posts import WITHHELD, Head, Posted

FORMAT = 2
"""Of new boards. Format 1 differs only in hashing an entry's details as they stand, not by digest."""
GENESIS = Head(0, "0" * 64)
_ENTRY_DOMAIN = b"swarmboard.entry.1\n"
_TEXT_DOMAIN = b"swarmboard.text.1\n"


@dataclass(slots=True)
class Record:
    """An entry as readers get it, with its details in their places in `data`.

    `texts` holds its named texts, and `withheld` says whether those are withheld.
    """

    seq: int
    type: str
    at: int
    data: dict[str, Any]
    texts: dict[str, str]
    hash: str = ""
    withheld: bool = False

    @property
    def member(self) -> str:
        return str(self.data.get("member", ""))

    @property
    def has_free_text(self) -> bool:
        """Whether there is anything to withhold. The opening entry only repeats the spec."""
        has_details = self.type not in (entry_types.OPENED, entry_types.WITHHELD) and bool(
            details_in(self.data)
        )
        return has_details or bool(self.texts and not self.withheld)


@dataclass(slots=True)
class Sealed:
    """An entry as it is stored and exported: the hashed JSON, and `{name: {salt, text}}` beside it.

    A name that starts with a slash is the path of a detail.
    """

    body: str
    hash: str
    texts: dict[str, dict[str, str]]

    def open(self) -> Record:
        """With all that is stored of it. Pass it through `Withheld.mask` before anybody sees it."""
        return record_of(orjson.loads(self.body), self.hash, self.texts)

    def commits_by_digest(self, paths: Iterable[str]) -> bool:
        """Whether these details could be left out with the hash still holding."""
        return set(paths).issubset(orjson.loads(self.body)["texts"])


class BrokenChain(Exception):
    def __init__(self, seq: int, problem: str) -> None:
        super().__init__(f"Entry {seq} {problem}.")
        self.seq = seq


def entry_hash(body: bytes) -> str:
    return hashlib.sha256(_ENTRY_DOMAIN + body).hexdigest()


def text_digest(salt: str, text: str) -> str:
    return hashlib.sha256(_TEXT_DOMAIN + f"{salt}\n{text}".encode()).hexdigest()


def is_path(name: str) -> bool:
    return name.startswith("/")


def seal(
    head: Head, type: str, at: int, data: Mapping[str, Any], texts: Mapping[str, str], format: int = FORMAT
) -> Sealed:
    if any(map(is_path, texts)):
        raise ValueError("A text's name cannot start with a slash, which marks a detail.")
    # A withholding names only places and stand-ins, which every verifier must be able to read.
    if format >= 2 and type != entry_types.WITHHELD:
        data, details = lifted(data)
        texts = {**texts, **details}
    # The salt stops anyone from confirming a guess at a withheld text.
    salted = {name: {"salt": os.urandom(16).hex(), "text": text} for name, text in texts.items()}
    digests = {name: text_digest(**kept) for name, kept in salted.items()}
    body = canonical(
        {"seq": head.seq + 1, "prev": head.hash, "type": type, "at": at, "data": data, "texts": digests}
    )
    return Sealed(body.decode(), entry_hash(body), salted)


def lifted(data: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The data with a blank in place of each detail, and the details as texts, named by their paths."""
    texts: dict[str, str] = {}

    def blank_for(path: str, detail: Detail) -> dict[str, Any] | None:
        if isinstance(detail, str):
            texts[path] = detail
            return None
        texts[path] = canonical(detail).decode()
        return {}

    return with_details(data, blank_for), texts


def checked(entries: Iterable[Sealed]) -> Iterator[Record]:
    """Yields each entry once it is known to follow the last. Raises `BrokenChain` at the first that does not.

    A text may be absent only if a later entry withholds it, so read to the end before trusting any.
    """
    head, at = GENESIS, 0
    absent: set[tuple[int, str]] = set()
    for sealed in entries:
        record, lacking = _check(sealed, head, at)
        absent.update((record.seq, name if is_path(name) else "") for name in lacking)
        if record.type == entry_types.WITHHELD:
            absent.difference_update(_places_withheld(record))
        head, at = Head(record.seq, record.hash), record.at
        yield record
    if head.seq == 0:
        raise BrokenChain(1, "is missing")
    if absent:
        raise BrokenChain(min(absent)[0], "lacks a text that nobody withheld")


def posted(record: Record) -> Posted:
    data = record.data
    parent = data.get("re", {})
    return Posted(
        number=data["number"],
        author=data["member"],
        kind=data["kind"],
        text=record.texts["text"],
        at=record.at,
        to=data.get("to"),
        re_number=parent.get("number"),
        re_author=parent.get("member"),
        cites=tuple(data.get("cites", ())),
        round=data.get("round"),
        vote=data.get("vote"),
        seq=record.seq,
        turn=data.get("turn"),
        cut_off=data.get("cut_off", False),
        reused=data.get("reused", False),
        rewritten_by=data.get("rewritten_by"),
        conflicting=data.get("conflicting"),
        withheld=record.withheld,
    )


def record_of(body: dict[str, Any], hash: str, kept: Mapping[str, Mapping[str, str]]) -> Record:
    """Puts an entry together from its parsed body, which it takes over, and the texts that were kept."""
    data, texts, withheld = body["data"], {}, False
    for name in body["texts"]:
        text = kept[name]["text"] if name in kept else None
        if not is_path(name):
            texts[name] = text or ""
            withheld |= text is None
        elif value_at(data, name) is None:
            put_at(data, name, WITHHELD if text is None else text)
        elif text is not None:
            put_at(data, name, orjson.loads(text))
    if withheld:
        texts = dict.fromkeys(texts, WITHHELD)
    return Record(body["seq"], body["type"], body["at"], data, texts, hash, withheld)


def is_stand_in(value: object) -> bool:
    """Whether it could stand for a withheld detail: it says so, or is an empty table."""
    return value == {} or (isinstance(value, str) and "withheld" in value.lower())


def _places_withheld(record: Record) -> list[tuple[int, str]]:
    """As `(seq, path)`, with an empty path for an entry's named texts."""
    try:
        details = record.data.get("details", ())
        places = [(seq, "") for seq in record.data["seqs"]] + [(seq, path) for seq, path, _ in details]
        sound = all(type(seq) is int for seq, _ in places) and all(
            is_path(path) and is_stand_in(stand_in) for _, path, stand_in in details
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise BrokenChain(record.seq, "is not a readable withholding")
    return places


def _check(sealed: Sealed, head: Head, at: int) -> tuple[Record, set[str]]:
    """The entry, and the names of the texts that it lacks."""
    seq = head.seq + 1
    try:
        if entry_hash(sealed.body.encode()) != sealed.hash:
            raise BrokenChain(seq, "does not match its hash")
        body = orjson.loads(sealed.body)
        if body["seq"] != seq:
            raise BrokenChain(seq, f"is missing or out of order: entry {body['seq']} stands in its place")
        if body["prev"] != head.hash:
            raise BrokenChain(seq, "does not follow the entry before it")
        if body["at"] < at:
            raise BrokenChain(seq, "is dated before the entry that it follows")
        if (seq == 1) != (body["type"] == entry_types.OPENED):
            raise BrokenChain(seq, "is out of place: a chain has one opening entry, its first")
        for name, kept in sealed.texts.items():
            if "\n" in kept["salt"] or text_digest(**kept) != body["texts"].get(name):
                raise BrokenChain(seq, f"has a changed text ({name})")
        return record_of(body, sealed.hash, sealed.texts), body["texts"].keys() - sealed.texts.keys()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BrokenChain(seq, "is not a readable entry") from error
