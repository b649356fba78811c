"""How a replay differs from its source. The terms are frozen in the replay's own chain."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self

from boards.posts import post_id
from runs.spec.errors import Problem, SpecError

type MemberTable = Mapping[str, Any]
"""A `[[members]]` table."""


@dataclass(frozen=True, slots=True)
class Swap:
    member: str
    field: str
    before: Any
    after: Any


@dataclass(frozen=True, slots=True)
class EarlierSeat:
    """Who a member was before a fork changed it. The run's spec says who it was last."""

    before_round: int
    seat: MemberTable


@dataclass(frozen=True, slots=True)
class Edit:
    """What becomes of the post that a replay goes on from."""

    text: str | None = None
    """The words that take its place. With None, it is dropped."""
    by: str = ""

    @property
    def action(self) -> str:
        return "drop" if self.text is None else "rewrite"


@dataclass(frozen=True, slots=True)
class Terms:
    swaps: tuple[Swap, ...] = ()
    from_round: int = 1
    fresh: bool = False
    earlier: tuple[EarlierSeat, ...] = ()
    """In order of round."""
    muted: tuple[str, ...] = ()
    """From `from_round` on, nobody is handed these members' posts."""
    from_post: int | None = None
    """A post of `from_round`. The turns that began before anybody could read it are kept too."""
    edit: Edit | None = None

    @property
    def exact(self) -> bool:
        """Whether every turn must come from the record."""
        return not (self.swaps or self.fresh or self.muted or self.edit)

    @property
    def is_fork(self) -> bool:
        return self.from_round > 1 or self.from_post is not None

    @property
    def swapped(self) -> set[str]:
        return {swap.member for swap in self.swaps}

    def keeps(self, round: int) -> bool:
        """Whether that round is the source's as it stands."""
        return self.exact or round < self.from_round

    def keeps_turn(self, round: int, cursor: int) -> bool:
        """Whether a turn is the source's as it stands. `cursor` is how far it had read the board."""
        before_the_post = self.from_post is not None and round == self.from_round and cursor < self.from_post
        return before_the_post or self.keeps(round)

    def seat_in(self, round: int, last: MemberTable) -> MemberTable:
        its_own = (each for each in self.earlier if each.seat["name"] == last["name"])
        return next((each.seat for each in its_own if round < each.before_round), last)

    def summary(self) -> dict[str, Any]:
        shown = {"swaps": list(map(asdict, self.swaps)), "from_round": self.from_round, "fresh": self.fresh}
        if self.muted:
            shown["mute"] = list(self.muted)
        if self.from_post:
            shown[self.edit.action if self.edit else "from_post"] = post_id(self.from_post)
        return shown

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Raises `SpecError`, as an imported run's entry may hold anything."""
        with suppress(KeyError, TypeError, ValueError):
            swaps = tuple(Swap(**swap) for swap in data["swaps"])
            earlier = tuple(EarlierSeat(int(each["before_round"]), each["seat"]) for each in data["earlier"])
            muted = tuple(data.get("muted", ()))
            from_post = int(data["from_post"]) if data.get("from_post") else None
            edit = Edit(**data["edit"]) if data.get("edit") else None
            names = [
                *muted,
                *((edit.by, edit.text or "") if edit else ()),
                *(swap.member for swap in swaps),
                *(e.seat[key] for e in earlier for key in ("name", "kind")),
            ]
            if all(isinstance(name, str) for name in names):
                return cls(
                    swaps, int(data["from_round"]), bool(data["fresh"]), earlier, muted, from_post, edit
                )
        raise SpecError(
            [Problem("", "This run's record says that it is a replay, but not readably of what.")]
        )
