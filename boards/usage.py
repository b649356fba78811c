"""Adds up the tokens and dollars that entries report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

COST_DIGITS = 10
"""Dollars are rounded to this many places, so that a sum does not collect the noise of binary fractions."""


@dataclass(slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    """These are among the output tokens."""
    cached_tokens: int = 0
    """These are among the input tokens."""
    known_cost: float | None = None
    """Dollars, over the calls that had a price."""
    has_unpriced_calls: bool = False

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> float | None:
        """Dollars, or None if any call's are unknown: a part of the cost must not pass for the whole."""
        return None if self.has_unpriced_calls else self.known_cost

    def add(self, reported: Mapping[str, Any]) -> None:
        self.input_tokens += reported.get("input_tokens", 0)
        self.output_tokens += reported.get("output_tokens", 0)
        self.reasoning_tokens += reported.get("reasoning_tokens", 0)
        self.cached_tokens += reported.get("cached_tokens", 0)
        if (cost := reported.get("cost")) is not None:
            self.known_cost = round((self.known_cost or 0.0) + cost, COST_DIGITS)
        elif tokens_in(reported):
            self.has_unpriced_calls = True

    def as_json(self) -> dict[str, Any]:
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "reasoning_tokens": self.reasoning_tokens,
            "cached_tokens": self.cached_tokens,
            "cost": self.cost,
        }


def tokens_in(reported: Mapping[str, Any]) -> int:
    """Returns the tokens that one entry's `usage` counts towards a budget."""
    return int(reported.get("input_tokens", 0) + reported.get("output_tokens", 0))
