"""Intervals and tests. Every function takes one number per task, as the task is the unit.

This module loads SciPy, so import it only where a report is built. It takes the distributions from
`scipy.special`: `scipy.stats` and statsmodels take a second longer to load. The tests compare with those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

ALPHA = 0.05
POWER = 0.8
_Z = float(special.ndtri(1 - ALPHA / 2))


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its 95% interval. The bounds are None where the data cannot give any."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Difference:
    estimate: Estimate
    higher: int
    lower: int
    p_value: float
    test: str
    detectable: float | None
    """The smallest true difference that these tasks would show four times in five, if any."""


def rate(shares: Sequence[float]) -> Estimate:
    """Wilson's interval over tasks. A task's repeats count as one trial, which errs on the wide side."""
    tasks = len(shares)
    value, weight = math.fsum(shares) / tasks, _Z**2 / tasks
    centre = (value + weight / 2) / (1 + weight)
    margin = _Z * math.sqrt(max(0, value * (1 - value) + weight / 4) / tasks) / (1 + weight)
    return Estimate(value, max(0.0, min(centre - margin, value)), min(1.0, max(centre + margin, value)))


def mean(values: Sequence[float]) -> Estimate:
    """Student's interval. Equal values show no spread, which is not the same as having none."""
    value = math.fsum(values) / len(values)
    if _constant(values):
        return Estimate(value)
    margin = _t_beyond(ALPHA / 2, len(values) - 1) * _standard_error(values)
    return Estimate(value, value - margin, value + margin)


def paired(differences: Sequence[float], *, span: float | None, comparisons: int = 1) -> Difference:
    """Judge per-task differences. `span` is the largest possible one, or None for an unbounded measure.

    `comparisons` is the size of the family that Holm's method will correct; it sets what is detectable.
    """
    # Averaging repeats leaves float dust, which must not pass for a task that differs.
    values = [round(difference, 12) for difference in differences]
    gained, lost = sum(value > 0 for value in values), sum(value < 0 for value in values)
    yes_no = span == 1 and set(values) <= {-1, 0, 1}
    if span is not None and (yes_no or _constant(values) or gained + lost < tasks_needed(ALPHA)):
        estimate, error = _adjusted_mean(values, span)
    else:
        estimate, error = _clipped(mean(values), span), _standard_error(values)
    detectable = _detectable(len(values), error, span, ALPHA / comparisons, yes_no=yes_no)
    if yes_no or _constant(values):
        test = "exact McNemar" if yes_no else "exact sign test"
        return Difference(estimate, gained, lost, exact_mcnemar(gained, lost), test, detectable)
    # No exact test of k differing tasks can go below 2^(1-k), so the approximation may not either.
    floor = 2.0 ** (1 - gained - lost)
    p_value = 2 * float(special.stdtr(len(values) - 1, -abs(estimate.value) / _standard_error(values)))
    return Difference(estimate, gained, lost, min(1.0, max(p_value, floor)), "paired t", detectable)


def exact_mcnemar(gained: int, lost: int) -> float:
    """The chance of a split at least so uneven, if each differing task were as likely to go either way."""
    return min(1.0, 2 * float(special.bdtr(min(gained, lost), gained + lost, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - rank))
        corrected[index] = min(1.0, highest)
    return corrected


def tasks_needed(alpha: float) -> int:
    """How many tasks must differ, all the same way, before an exact test can fall below `alpha`."""
    return math.floor(math.log2(2 / alpha)) + 1


def _adjusted_mean(values: Sequence[float], span: float) -> tuple[Estimate, float]:
    """Bonett and Price's interval for paired proportions: add one imagined task at each extreme.

    It keeps its coverage where few tasks differ, and never has zero width.
    """
    value = math.fsum(values) / len(values)
    padded = np.array([*values, span, -span])
    error = float(padded.std()) / math.sqrt(len(padded))
    if len(values) == 1:
        return Estimate(value, -span, span), error
    centre, margin = float(padded.mean()), _Z * error
    return _clipped(Estimate(value, min(centre - margin, value), max(centre + margin, value)), span), error


def _detectable(tasks: int, error: float, span: float | None, alpha: float, *, yes_no: bool) -> float | None:
    if tasks < tasks_needed(alpha) or error == 0:
        return None
    smallest = (_t_beyond(alpha / 2, tasks - 1) + _t_beyond(1 - POWER, tasks - 1)) * error
    if yes_no:
        # Even with no task going the other way, enough of them must differ for the exact test.
        needed = tasks_needed(alpha)
        smallest = max(smallest, float(special.betaincinv(needed, tasks - needed + 1, POWER)))
    return smallest if span is None or smallest <= span else None


def _t_beyond(tail: float, freedom: int) -> float:
    """Returns the value that Student's t exceeds with that chance."""
    return -float(special.stdtrit(freedom, tail))


def _clipped(estimate: Estimate, span: float | None) -> Estimate:
    if span is None or estimate.low is None or estimate.high is None:
        return estimate
    return Estimate(estimate.value, max(estimate.low, -span), min(estimate.high, span))


def _constant(values: Sequence[float]) -> bool:
    return math.isclose(min(values), max(values), abs_tol=1e-12)


def _standard_error(values: Sequence[float]) -> float:
    return 0.0 if _constant(values) else float(np.std(values, ddof=1)) / math.sqrt(len(values))
