"""Lets parts of a frozen design be withheld, with the rest still provably what was frozen.

The design's hash covers its text as it stands, so it cannot be checked once a part is missing. Each run's
chain therefore also names the design's seal, which commits to each free string by a salted digest.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import orjson
import rfc8785

from boards.chain import Sealed, entry_hash, lifted, text_digest
from boards.details import Detail
from boards.masking import with_stand_ins

_SALT_DOMAIN = b"swarmboard.design.salt.1\n"


@lru_cache(maxsize=16)
def seal_of(design_text: str) -> str:
    return _sealed(design_text).hash


@dataclass(frozen=True, slots=True)
class WithheldDesign:
    """A sealed design, and the stand-in for each detail that is withheld, by its path."""

    sealed: Sealed
    stand_ins: Mapping[str, Detail]

    @classmethod
    def nothing_of(cls, design_text: str) -> Self:
        return cls(_sealed(design_text), {})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(Sealed(data["body"], data["seal"], data["content"]), data["stand_ins"])

    def as_json(self) -> dict[str, Any]:
        sealed = self.sealed
        return {
            "body": sealed.body,
            "seal": sealed.hash,
            "content": sealed.texts,
            "stand_ins": self.stand_ins,
        }

    def for_export(self) -> "WithheldDesign":
        kept = {path: text for path, text in self.sealed.texts.items() if path not in self.stand_ins}
        return WithheldDesign(Sealed(self.sealed.body, self.sealed.hash, kept), self.stand_ins)

    @property
    def stored(self) -> dict[str, Any]:
        """With what is withheld still in place, unless it came from an export: never show it."""
        return self.sealed.open().data

    @property
    def stored_text(self) -> str:
        return rfc8785.dumps(self.stored).decode()

    @property
    def is_whole(self) -> bool:
        return self.sealed.texts.keys() >= self.stand_ins.keys()

    @property
    def shown_text(self) -> str:
        return rfc8785.dumps(with_stand_ins(self.stored, self.stand_ins)).decode()

    def gives(self, shown_text: str) -> bool:
        """Whether the seal holds, and that text is the sealed design but for what is said to be withheld."""
        digests, kept = orjson.loads(self.sealed.body)["texts"], self.sealed.texts
        return (
            entry_hash(self.sealed.body.encode()) == self.sealed.hash
            and digests.keys() == kept.keys() | self.stand_ins.keys()
            and all(
                "\n" not in each["salt"] and text_digest(**each) == digests[p] for p, each in kept.items()
            )
            and all(map(_says_withheld, self.stand_ins.values()))
            and self.shown_text == shown_text
        )


def _says_withheld(stand_in: Detail) -> bool:
    if isinstance(stand_in, dict):
        return all(map(_says_withheld, stand_in.values()))
    return "withheld" in stand_in.lower()


def _sealed(design_text: str) -> Sealed:
    """In the shape of an entry. The salts follow from the whole text, so none has to be stored."""
    secret = hashlib.sha256(_SALT_DOMAIN + design_text.encode()).digest()
    data, details = lifted(orjson.loads(design_text))
    salted = {
        path: {"salt": hashlib.sha256(secret + path.encode()).hexdigest()[:32], "text": text}
        for path, text in details.items()
    }
    digests = {path: text_digest(**kept) for path, kept in salted.items()}
    body = rfc8785.dumps({"seq": 0, "type": "design", "at": 0, "data": data, "texts": digests})
    return Sealed(body.decode(), entry_hash(body), salted)
