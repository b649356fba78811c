"""Hides what has been withheld. Every reader of a record, stored or exported, masks it through here."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import orjson

from boards import entry_types
from boards.causes import cause_of
from boards.chain import Record, Sealed, is_path
from boards.details import Detail, field_of, put_at, value_at, with_details
from boards.posts import WITHHELD, Posted

type WithheldDetail = tuple[int, str, Detail]
"""The seq of an entry, the path of a detail in it, and the stand-in that readers get instead."""

COMPARED_FIELDS = frozenset(("vote", "answer", "gold", "options", "aliases", "belief", "key", "keys", "free"))
"""Their values are counted and compared, so each withheld value needs a stand-in of its own."""

SHAPED_STAND_INS = {
    "base_url": "http://withheld.invalid",
    "callable": "withheld:withheld",
    "api_key_env": "WITHHELD",
    "pass_env": "WITHHELD",
    "pattern": "(withheld)",
}
"""A stored spec must still be readable, so these fields need a stand-in of their own shape."""

FEWEST_CHARS_OF_A_COPY = 4
"""A shorter text turns up inside others by chance."""

_PLAIN = re.compile(rf"(?:\w+ )?{re.escape(WITHHELD)}")
_SLOT = re.compile(r"\{[a-z]+(?:\.[^{}]+)?\}")
# A shorter piece of a template turns up in other texts by chance.
_FEWEST_CHARS_OF_PIECE = 8
_NUMBERED = re.compile(r"withheld #(\d+)")


def numbered_stand_in(number: int) -> str:
    """Spelled so that normalising it as an answer leaves it as it is."""
    return f"withheld #{number}"


def stand_in_number(value: object) -> int | None:
    match = _NUMBERED.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match else None


def is_masked(detail: object) -> bool:
    """Whether it is a stand-in. A replay holds those of its source as if they were its own words."""
    if not isinstance(detail, str):
        return detail == {}
    return bool(_PLAIN.fullmatch(detail) or stand_in_number(detail) or detail in SHAPED_STAND_INS.values())


def spellings_of(text: str) -> list[str]:
    """The text, and what is left of it word for word once its slots, such as `{goal}`, are filled."""
    pieces = (piece.strip() for piece in _SLOT.split(text))
    return list(dict.fromkeys([text, *(piece for piece in pieces if len(piece) >= _FEWEST_CHARS_OF_PIECE)]))


def without_texts(record: Record) -> Record:
    """The entry with its texts hidden. A lost turn keeps its cause, which 0.1.0 told only in those texts."""
    data = {**record.data, "cause": cause} if (cause := cause_of(record)) else record.data
    return replace(record, data=data, texts=dict.fromkeys(record.texts, WITHHELD), withheld=True)


@dataclass(slots=True)
class Withheld:
    """What a board's `withheld` entries hide."""

    seqs: set[int] = field(default_factory=set)
    """The entries whose named texts are withheld."""
    details: dict[int, dict[str, Detail]] = field(default_factory=dict)
    """For each entry, the stand-in of each withheld detail, by its path."""

    @classmethod
    def by(cls, withholdings: Iterable[Record]) -> Self:
        withheld = cls()
        for record in withholdings:
            withheld.add(record)
        return withheld

    @staticmethod
    @lru_cache(maxsize=256)
    def from_text(text: str) -> "Withheld":
        """Reads what `as_text` wrote. The result is shared, so do not change it."""
        places = orjson.loads(text)
        withheld = Withheld({place for place in places if type(place) is int})
        withheld._add_details(place for place in places if type(place) is list)
        return withheld

    def as_text(self) -> str:
        """As the board's row keeps it: a JSON list of the seqs, and then of the details."""
        details = [(seq, *each) for seq, paths in self.details.items() for each in paths.items()]
        return orjson.dumps([*sorted(self.seqs), *details]).decode()

    def __bool__(self) -> bool:
        return bool(self.seqs or self.details)

    @property
    def detail_count(self) -> int:
        return sum(map(len, self.details.values()))

    @property
    def entries(self) -> set[int]:
        """The seqs of the entries of which anything is withheld."""
        return self.seqs | self.details.keys()

    def add(self, withholding: Record) -> None:
        self.seqs.update(withholding.data["seqs"])
        self._add_details(withholding.data.get("details", ()))

    def mask(self, record: Record) -> Record:
        if record.seq in self.seqs:
            record = without_texts(record)
        return self.mask_details(record) if record.seq in self.details else record

    def mask_details(self, record: Record) -> Record:
        return replace(record, data=with_stand_ins(record.data, self.details.get(record.seq, {})))

    def mask_post(self, post: Posted) -> Posted:
        """Changes the post in place, and returns it."""
        if post.seq in self.seqs:
            post.text, post.withheld = WITHHELD, True
        if post.seq in self.details:
            post.vote = self.mask_vote(post.seq, post.vote)
        return post

    def mask_vote(self, seq: int, vote: str | None) -> str | None:
        """For a vote read straight from the column of the post at that seq."""
        stand_in = self.details[seq].get("/vote") if seq in self.details else None
        return vote if stand_in is None else str(stand_in)

    def strip(self, seq: int, sealed: Sealed) -> Sealed:
        """The entry as an export holds it: without the text or the salt of anything withheld."""
        if seq not in self.seqs and seq not in self.details:
            return sealed
        paths = self.details.get(seq, {})
        kept = {
            name: text
            for name, text in sealed.texts.items()
            if not (name in paths if is_path(name) else seq in self.seqs)
        }
        return Sealed(sealed.body, sealed.hash, kept)

    def _add_details(self, details: Iterable[Any]) -> None:
        for seq, path, stand_in in details:
            self.details.setdefault(seq, {}).setdefault(path, stand_in)


NOTHING = Withheld()


def with_stand_ins(data: Mapping[str, Any], stand_ins: Mapping[str, Detail]) -> dict[str, Any]:
    """A copy of the data, with each stand-in at its path."""
    masked = deepcopy(dict(data))
    for path, stand_in in stand_ins.items():
        put_at(masked, path, stand_in)
    return masked


class StandIns:
    """Keeps withheld details out of the entries that a live run goes on to write.

    A driver that read a persona before it was withheld would put it in its next prompt. And a member
    who casts a withheld vote again must be counted with those who cast it before.
    """

    def __init__(self, detail_count: int = 0) -> None:
        self.detail_count = detail_count
        self._compared: dict[str, str] = {}
        self._all: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._all)

    def learn(self, stored: Record, stand_ins: Mapping[str, Detail]) -> None:
        for path, stand_in in stand_ins.items():
            original = value_at(stored.data, path)
            # An imported export has brought no original.
            if isinstance(original, str) and isinstance(stand_in, str) and original != WITHHELD:
                if field_of(path) in COMPARED_FIELDS:
                    self._compared[original] = self._all[original] = stand_in
                # An earlier prompt is only a copy. Replacing it whole would take our instructions too.
                elif stored.type in (entry_types.SPEC, entry_types.REPLAY):
                    self._all |= dict.fromkeys(spellings_of(original), WITHHELD)

    def of(self, value: str) -> str:
        """What a vote or a key goes by now."""
        return self._compared.get(value, value)

    def put_in(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return with_details(data, self._replaced)

    def _replaced(self, path: str, detail: Detail) -> Detail:
        if not isinstance(detail, str):
            return detail
        if field_of(path) in COMPARED_FIELDS:
            return self.of(detail)
        for original in sorted(self._all, key=len, reverse=True):
            if len(original) >= FEWEST_CHARS_OF_A_COPY and original in detail:
                pieces = as_whole_words(original).split(detail)
                detail = self._all[original].join(pieces)
        return detail


def as_whole_words(text: str, flags: int = 0) -> re.Pattern[str]:
    """Finds the text, though not as a part of a longer word."""
    before = r"(?<![A-Za-z0-9])" if text[0].isalnum() else ""
    after = r"(?![A-Za-z0-9])" if text[-1].isalnum() else ""
    return re.compile(before + re.escape(text) + after, flags)
