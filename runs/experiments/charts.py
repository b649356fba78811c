"""Geometry for a report's charts. Positions are percentages, so that SVG scales while its text does not."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

MARGIN = 4


@dataclass(frozen=True, slots=True)
class Tick:
    at: float
    label: str
    zero: bool


@dataclass(frozen=True, slots=True)
class Whisker:
    at: float
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class Scale:
    low: float
    high: float
    step: float

    @classmethod
    def covering(cls, values: Iterable[float | None], *, symmetric: bool = False) -> "Scale":
        """Round bounds around the values and zero, with at most six steps between them."""
        known = [0.0, *(value for value in values if value is not None)]
        low, high = min(known), max(known)
        if symmetric:
            high = max(high, -low) or 1
            low = -high
        rough = max(high - low, 1e-6) / 4 if high > low else 0.25
        magnitude = 10 ** math.floor(math.log10(rough))
        step = next(size * magnitude for size in (1, 2, 2.5, 5, 10) if size * magnitude >= rough)
        bottom = math.floor(low / step) * step
        return cls(bottom, max(math.ceil(high / step) * step, bottom + step), step)

    def place(self, value: float) -> float:
        return round(MARGIN + (value - self.low) / (self.high - self.low) * (100 - 2 * MARGIN), 2)

    def ticks(self, write: Callable[[float], str]) -> list[Tick]:
        steps = range(round(self.low / self.step), round(self.high / self.step) + 1)
        return [Tick(self.place(step * self.step), write(step * self.step), step == 0) for step in steps]

    def whisker(self, value: float, figure: Mapping[str, Any]) -> Whisker:
        if figure["low"] is None:
            return Whisker(self.place(value), None, None)
        return Whisker(self.place(value), self.place(figure["low"]), self.place(figure["high"]))


SHARES = Scale(0, 1, 0.25)


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    y_low: float
    y_high: float

    @classmethod
    def of(cls, x: float, share: Mapping[str, Any]) -> "Point":
        """A share with its interval, on an axis that runs upward."""
        return cls(x, *(round(100 - SHARES.place(share[key]), 2) for key in ("value", "low", "high")))


@dataclass(frozen=True, slots=True)
class RoundLine:
    points: list[Point]

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(pairwise(self.points))


def round_position(number: int, rounds: int) -> float:
    return round((number - 0.5) / rounds * 100, 2)


def round_line(summaries: Sequence[Mapping[str, Any]], rounds: int, series: int, of: int) -> RoundLine:
    """One arm's accuracy by round, set a little aside from the others so that intervals do not overlap."""
    aside = (series - (of - 1) / 2) * min(2.0, 50 / rounds / of)
    return RoundLine(
        [
            Point.of(round(round_position(number, rounds) + aside, 2), summary)
            for number, summary in enumerate(summaries, 1)
        ]
    )
