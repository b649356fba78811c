"""How far raters agree on yes or no, beyond what chance would give.

The coefficients are statsmodels'. Its interval for kappa has no width when raters agree on every item,
however few, so the intervals here come from a Bayesian bootstrap over the kinds of item.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

DRAWS = 4000
TAILS = (0.025, 0.975)
PRIOR_ITEMS = 2
"""Spread evenly over the kinds of item. For two raters this is Jeffreys' prior."""


@dataclass(frozen=True, slots=True)
class Coefficient:
    statistic: str
    of: int
    agreed: int
    """The items on which every rater said the same."""
    value: float | None = None
    """None where every answer is the same, so that chance alone would give full agreement."""
    low: float | None = None
    high: float | None = None


def agreement(items: Sequence[Sequence[bool]], raters: int) -> Coefficient:
    """Returns Cohen's kappa for two raters, and Krippendorff's alpha for more. Each rates every item."""
    statistic, measure = ("kappa", _kappa) if raters == 2 else ("alpha", _alpha)
    agreed = sum(len(set(item)) == 1 for item in items)
    if len({answer for item in items for answer in item}) < 2:
        return Coefficient(statistic, len(items), agreed)
    import numpy as np

    value, draws = measure(items)
    low, high = map(float, np.quantile(draws, TAILS))
    return Coefficient(statistic, len(items), agreed, value, min(low, value), max(high, value))


def _kappa(items: Sequence[Sequence[bool]]) -> tuple[float, "NDArray[Any]"]:
    from statsmodels.stats.inter_rater import cohens_kappa

    pairs = Counter(map(tuple, items))
    table = [[pairs[first, second] for second in (True, False)] for first in (True, False)]
    both, only_first, only_second, neither = _likely_shares([*table[0], *table[1]]).T
    first, second = both + only_first, both + only_second
    by_chance = first * second + (1 - first) * (1 - second)
    return float(cohens_kappa(table, return_results=False)), (both + neither - by_chance) / (1 - by_chance)


def _alpha(items: Sequence[Sequence[bool]]) -> tuple[float, "NDArray[Any]"]:
    """With no rating missing, alpha is exactly Fleiss' kappa with a correction for the number of ratings."""
    import numpy as np
    from statsmodels.stats.inter_rater import fleiss_kappa

    raters = len(items[0])
    yeses = [sum(item) for item in items]
    fleiss = float(fleiss_kappa([[yes, raters - yes] for yes in yeses]))
    kinds = np.arange(raters + 1)
    shares = _likely_shares(np.bincount(yeses, minlength=raters + 1).tolist())
    rate = shares @ kinds / raters
    split_pairs = shares @ (kinds * (raters - kinds)) / (raters * (raters - 1))
    return fleiss + (1 - fleiss) / (raters * len(items)), 1 - split_pairs / (rate * (1 - rate))


def _likely_shares(counts: Sequence[int]) -> "NDArray[Any]":
    import numpy as np

    return np.random.default_rng(0).dirichlet(np.add(counts, PRIOR_ITEMS / len(counts)), DRAWS)
