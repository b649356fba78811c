"""The rules that a board is opened with. They are frozen in its first entry."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from boards.decisions import PLURALITY
from boards.names import name_problem
from boards.seating import Seating
from boards.votes import VoteRule


@dataclass(frozen=True, slots=True)
class Caps:
    max_posts: int = 200
    max_post_chars: int = 2000
    max_posts_per_member: int = 50
    max_refusals: int = 1000

    def __post_init__(self) -> None:
        for cap in fields(self):
            value = getattr(self, cap.name)
            if type(value) is not int or value < 1:
                raise ValueError(f"{cap.name} must be a positive whole number, not {value!r}.")


@dataclass(frozen=True, slots=True)
class Rules:
    caps: Caps = Caps()
    roster: tuple[str, ...] | None = None
    vote: VoteRule = field(default_factory=VoteRule)
    said: str | None = None
    """The word that claims completion."""
    keys: tuple[str, ...] | None = None
    max_keys_per_member: int | None = None
    peers: bool = True
    """Whether a member that the seating does not list is handed the others' posts."""
    lockstep: bool = False
    """In a meeting, neither the duplicate rule nor the turn limit applies."""
    seating: Seating = field(default_factory=Seating)
    """As the board opens. A `reseated` entry replaces it."""
    decide: str = PLURALITY

    def __post_init__(self) -> None:
        for name in self.roster or ():
            if problem := name_problem(name):
                raise ValueError(problem)
        if self.roster and len(set(self.roster)) < len(self.roster):
            raise ValueError("The roster names a member twice.")

    def as_json(self) -> dict[str, Any]:
        tables = {"caps": asdict(self.caps), "vote": self.vote.as_json(), "seating": self.seating.as_json()}
        return {**{each.name: getattr(self, each.name) for each in fields(self)}, **tables}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        lists = {name: tuple(data[name]) for name in ("roster", "keys") if data[name] is not None}
        vote = VoteRule.from_json(data["vote"])
        tables = {"caps": Caps(**data["caps"]), "vote": vote, "seating": Seating(**data.get("seating", {}))}
        return cls(**{**data, **lists, **tables})
