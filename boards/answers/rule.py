"""What a run says about its votes: where to find one in a post, and how to compare two."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

type AnswerType = Literal["text", "number", "math"]
type Place = Literal["first-line", "last-line", "answer", "boxed", "letter", "any"]

NEWEST_READER = 2


@dataclass(frozen=True, slots=True)
class VoteRule:
    type: AnswerType = "text"
    options: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    """Another name for each option, in the same order: the text of a lettered choice, or its letter."""
    read: Place = "first-line"
    pattern: str | None = None
    """A regular expression with one group, which takes the place of `read`. Its last match is the vote."""
    reader: int = NEWEST_READER
    """The version of the reader. A run keeps the one that it began with, and so keeps its votes."""

    def as_json(self) -> dict[str, Any]:
        if self.reader == 1:
            return {"type": self.type, "options": self.options}
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        lists = {name: tuple(data.get(name, ())) for name in ("options", "aliases")}
        return cls(**{"reader": 1, **data, **lists})
