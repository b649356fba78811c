"""How a replay differs from its source. The terms are frozen in the replay's own chain."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self

from runs.spec.errors import Problem, SpecError

type Seat = Mapping[str, Any]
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
    seat: Seat


@dataclass(frozen=True, slots=True)
class Terms:
    swaps: tuple[Swap, ...] = ()
    from_round: int = 1
    fresh: bool = False
    earlier: tuple[EarlierSeat, ...] = ()
    """In order of round."""

    @property
    def exact(self) -> bool:
        """Whether every turn must come from the record."""
        return not self.swaps and not self.fresh

    @property
    def swapped(self) -> set[str]:
        return {swap.member for swap in self.swaps}

    def keeps(self, round: int) -> bool:
        """Whether that round is the source's as it stands."""
        return self.exact or round < self.from_round

    def seat_in(self, round: int, last: Seat) -> Seat:
        its_own = (each for each in self.earlier if each.seat["name"] == last["name"])
        return next((each.seat for each in its_own if round < each.before_round), last)

    def summary(self) -> dict[str, Any]:
        return {"swaps": list(map(asdict, self.swaps)), "from_round": self.from_round, "fresh": self.fresh}

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Raises `SpecError`, as an imported run's entry may hold anything."""
        with suppress(KeyError, TypeError, ValueError):
            swaps = tuple(Swap(**swap) for swap in data["swaps"])
            earlier = tuple(EarlierSeat(int(each["before_round"]), each["seat"]) for each in data["earlier"])
            names = [
                *(swap.member for swap in swaps),
                *(e.seat[key] for e in earlier for key in ("name", "kind")),
            ]
            if all(isinstance(name, str) for name in names):
                return cls(swaps, int(data["from_round"]), bool(data["fresh"]), earlier)
        raise SpecError(
            [Problem("", "This run's record says that it is a replay, but not readably of what.")]
        )
