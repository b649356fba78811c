"""Adds up what a job of many calls, such as an experiment or a scan, has spent."""

from typing import Protocol

from boards.usage import COST_DIGITS, Usage


class Spender(Protocol):
    tokens: int
    cost: float | None


def charge(spender: Spender, paid: Usage) -> None:
    """Adds to the totals, and does not save them. One unpriced call leaves the cost unknown."""
    was_unknown = spender.cost is None and spender.tokens > 0
    if was_unknown or paid.has_unpriced_calls:
        spender.cost = None
    elif paid.cost is not None:
        spender.cost = round((spender.cost or 0) + paid.cost, COST_DIGITS)
    spender.tokens += paid.tokens
