"""The geometry of the chart of support over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from boards.agreement import Ballot

LEFT, RIGHT, TOP, BOTTOM = 36, 770, 22, 210
MAX_LINES = 6
MAX_DOTS = 40
MAX_TICKS = 10
LABEL_HEIGHT = 14
# Answers with equal support would hide each other.
NUDGE = 2.5


@dataclass(slots=True)
class SupportLine:
    answer: str
    count: int
    path: str
    dots: list[tuple[float, float, Ballot]]
    label_y: float


class SupportChart:
    left, right, top, bottom = LEFT, RIGHT, TOP, BOTTOM

    def __init__(
        self, history: Sequence[Ballot], steps: Mapping[str, list[tuple[int, int]]], voters: int
    ) -> None:
        self.history, self.voters = history, voters
        by_weight = sorted(steps, key=lambda answer: (-steps[answer][-1][1], -len(steps[answer])))
        drawn = by_weight[:MAX_LINES]
        self.left_out = len(by_weight) - len(drawn)
        self.lines = [self._line(answer, steps[answer], rank * NUDGE) for rank, answer in enumerate(drawn)]
        for above, below in zip(self.lines, self.lines[1:], strict=False):
            below.label_y = max(below.label_y, above.label_y + LABEL_HEIGHT)
        self.height = ceil(max([BOTTOM + 26, *(line.label_y + LABEL_HEIGHT for line in self.lines)]))

    @property
    def levels(self) -> list[tuple[int, float]]:
        return [(count, self._y(count)) for count in range(0, self.voters + 1, ceil(self.voters / 5))]

    @property
    def ticks(self) -> list[tuple[str, float]]:
        every = ceil(len(self.history) / MAX_TICKS)
        return [(self.history[index].post, self._x(index)) for index in range(0, len(self.history), every)]

    @property
    def rounds(self) -> list[tuple[int, float]]:
        starts: dict[int, int] = {}
        for index, ballot in enumerate(self.history):
            if ballot.round:
                starts.setdefault(ballot.round, index)
        marks = [(number, self._x(index - 0.5)) for number, index in starts.items()]
        return marks[:: max(1, ceil(len(marks) / MAX_TICKS))]

    def _line(self, answer: str, steps: list[tuple[int, int]], nudge: float) -> SupportLine:
        # One step for each pixel's width is all that can be seen.
        heights = {round(self._x(index)): self._y(count) + nudge for index, count in steps}
        path = f"M{min(heights)} {BOTTOM}" + "".join(f"H{x}V{y:g}" for x, y in heights.items()) + f"H{RIGHT}"
        gains = [(index, count) for index, count in steps if self.history[index].vote == answer]
        dots = [(self._x(index), self._y(count) + nudge, self.history[index]) for index, count in gains]
        last = steps[-1][1]
        return SupportLine(answer, last, path, dots if len(dots) <= MAX_DOTS else [], self._y(last) + nudge)

    def _x(self, index: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (index + 0.5) / len(self.history), 1)

    def _y(self, count: int) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * count / self.voters, 1)
