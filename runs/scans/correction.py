"""A scan's rate, corrected by a random sample that people have labelled.

The runs are divided by what the scan said: yes, no, or nothing. In each group, the sample shows how often
people say yes, and that is carried over to the rest of the group. For a scanner that says only yes or no,
this post-stratification is as efficient as prediction-powered inference with its weight tuned. The interval
is from Jeffreys' prior on each group, which unlike a normal one keeps its width in a flawless sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.review.agreement import DRAWS, TAILS

JEFFREYS = 0.5


@dataclass(frozen=True, slots=True)
class Group:
    size: int
    sampled: int
    yes: float
    """How many of those sampled people said yes to. One that they dispute counts in part."""


@dataclass(frozen=True, slots=True)
class Rate:
    value: float
    low: float
    high: float


def corrected_rate(groups: Sequence[Group]) -> Rate:
    """Returns the share of all these runs that people would say yes to, with a 95% interval."""
    import numpy as np

    generator = np.random.default_rng(0)
    size = sum(group.size for group in groups)
    overall = sum(group.yes for group in groups) / sum(group.sampled for group in groups)
    expected, totals = 0.0, np.zeros(DRAWS)
    for group in groups:
        chances = generator.beta(group.yes + JEFFREYS, group.sampled - group.yes + JEFFREYS, DRAWS)
        totals += group.yes + generator.binomial(group.size - group.sampled, chances)
        expected += group.size * (group.yes / group.sampled if group.sampled else overall)
    low, high = map(float, np.quantile(totals / size, TAILS))
    value = expected / size
    return Rate(value, min(low, value), max(high, value))
