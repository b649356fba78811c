"""Keeps many pieces of work within one budget, though what each will cost is known only when it ends."""

from collections import Counter
from dataclasses import dataclass, field

MARGIN = 2
"""A piece under way has this many times its expected cost set aside."""
OPEN_FOR_EACH_MEASURED = 2
"""A few cheap pieces say little about the rest, so the number under way grows with the evidence."""


@dataclass(slots=True)
class Allowance:
    """Amounts are all tokens or all dollars. Pieces of one kind, such as an arm's runs, cost about alike."""

    total: float
    last_may_cross: bool
    """Whether a piece may start with less left than it is expected to cost."""
    dearest: dict[object, float] = field(default_factory=dict)
    measured: int = 0

    def note(self, kind: object, amount: float, pieces: int = 1) -> None:
        """Takes in that a finished piece cost that much, or that the dearest of several did."""
        self.dearest[kind] = max(amount, self.dearest.get(kind, 0))
        self.measured += pieces

    def expected(self, kind: object) -> float:
        return self.dearest[kind] if kind in self.dearest else max(self.dearest.values(), default=0)

    def admits(
        self, kind: object, *, settled: float, unsettled: float, under_way: Counter[object], least: float = 0
    ) -> bool:
        """Returns whether one more piece may start.

        Finished pieces have spent `settled`, and the others `unsettled` so far. `least` is what this piece
        is sure to cost, as its prompt shows.
        """
        if under_way.total() > OPEN_FOR_EACH_MEASURED * self.measured:
            return False
        if under_way[kind] and kind not in self.dearest:
            return False
        set_aside = MARGIN * sum(max(self.expected(each), least) * count for each, count in under_way.items())
        left = self.total - settled - max(unsettled, set_aside)
        return left > 0 and (self.last_may_cross or left >= max(self.expected(kind), least))
