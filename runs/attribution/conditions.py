"""The conditions under which a run is sampled again, and the facts about a run that they are made from."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, Literal, Self

from boards.posts import post_id

MOST_PAIRS = 10
MOST_POSTS = 8

type Stage = Literal["members", "everybody", "pairs", "posts"]


@dataclass(frozen=True, slots=True)
class Condition:
    """With nobody muted and nothing dropped, it is the baseline of its stage."""

    stage: Stage
    mute: tuple[str, ...] = ()
    post: int | None = None
    """The post to go on from, if not the run's first."""
    drop: bool = False

    @property
    def name(self) -> str:
        if self.post:
            return (
                f"{post_id(self.post)} dropped" if self.drop else f"nothing changed from {post_id(self.post)}"
            )
        if self.stage == "everybody":
            return "everybody muted"
        return f"{' and '.join(self.mute)} muted" if self.mute else "nothing changed"

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"mute": list(self.mute)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "mute": tuple(data["mute"])})


BASELINE = Condition("members")


@dataclass(frozen=True, slots=True)
class Suspect:
    """A post that another member was handed."""

    number: int
    author: str
    start: int
    """The first post that keeps the same turns as this one does. Such posts share a baseline."""
    converts: int
    """How many of its readers took up the run's answer with their next vote."""

    @property
    def dropped(self) -> Condition:
        return Condition("posts", post=self.number, drop=True)

    @property
    def baseline(self) -> Condition:
        return Condition("posts", post=self.start)


@dataclass(frozen=True, slots=True)
class Subject:
    """What is known of a run before any sample is drawn. Every choice of what to try follows from it."""

    first_post: int
    """The members' first post. Samples keep the turns that began before it could be read."""
    members: tuple[str, ...]
    early_holders: tuple[str, ...] = ()
    """The members that held the run's answer in the first round in which any did."""
    suspects: tuple[Suspect, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        suspects = tuple(Suspect(**each) for each in data["suspects"])
        return cls(data["first_post"], tuple(data["members"]), tuple(data["early_holders"]), suspects)

    @property
    def singles(self) -> list[Condition]:
        return [Condition("members", (member,)) for member in self.members]

    @property
    def everybody(self) -> Condition:
        return Condition("everybody", self.members)

    @property
    def pairs(self) -> list[Condition]:
        """The likeliest pairs first: those whose members held the answer before the rest."""
        pairs = sorted(combinations(self.members, 2), key=lambda pair: -len({*pair} & {*self.early_holders}))
        return [Condition("pairs", pair) for pair in pairs[:MOST_PAIRS]]

    def suspects_by(self, authors: set[str]) -> list[Suspect]:
        """Returns the likeliest of their posts, in the board's order."""
        theirs = [suspect for suspect in self.suspects if suspect.author in authors]
        likeliest = sorted(theirs, key=lambda suspect: (-suspect.converts, suspect.number))[:MOST_POSTS]
        return sorted(likeliest, key=lambda suspect: suspect.number)

    def dearest_suspects(self) -> list[Suspect]:
        """Returns the earliest posts, which leave the most turns to be taken again."""
        return list(self.suspects[:MOST_POSTS])


def post_conditions(suspects: list[Suspect]) -> list[Condition]:
    baselines = dict.fromkeys(suspect.baseline for suspect in suspects)
    return [*baselines, *(suspect.dropped for suspect in suspects)]
