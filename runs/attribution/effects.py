"""Compares how often an answer comes out under two conditions. It loads SciPy and statsmodels."""

import math
from dataclasses import dataclass

from scipy import stats
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_effectsize

from runs.experiments.statistics import ALPHA, POWER

NOTABLE_EFFECT = 0.25
"""An effect that is known to be smaller than this decided nothing."""


@dataclass(frozen=True, slots=True)
class Tally:
    """In how many of a condition's whole samples the answer came out."""

    hits: int
    samples: int

    @property
    def share(self) -> float:
        return self.hits / self.samples

    def __str__(self) -> str:
        return f"{self.hits} of {self.samples}"


@dataclass(frozen=True, slots=True)
class Effect:
    """The changed condition's share less the baseline's, with Newcombe's 95% interval and Fisher's test."""

    changed: Tally
    baseline: Tally
    low: float
    high: float
    p_value: float

    @property
    def value(self) -> float:
        return self.changed.share - self.baseline.share

    @property
    def is_known_to_be_small(self) -> bool:
        return max(-self.low, self.high) < NOTABLE_EFFECT


def effect_of(changed: Tally, baseline: Tally) -> Effect:
    low, high = confint_proportions_2indep(
        changed.hits, changed.samples, baseline.hits, baseline.samples, method="newcomb", alpha=ALPHA
    )
    table = [[tally.hits, tally.samples - tally.hits] for tally in (changed, baseline)]
    return Effect(changed, baseline, float(low), float(high), float(stats.fisher_exact(table).pvalue))


def samples_to_settle(effect: Effect, tests: int) -> int:
    """Returns how many samples would show the effect four times in five, or else a notable one."""
    gap = max(abs(effect.value), NOTABLE_EFFECT)
    middle = (effect.changed.share + effect.baseline.share) / 2
    lower = min(max(middle - gap / 2, 0), 1 - gap)
    size = proportion_effectsize(lower + gap, lower)
    approximate = float(NormalIndPower().solve_power(size, alpha=ALPHA / tests, power=POWER))
    # An exact test needs more than the normal approximation says: Fleiss's correction.
    needed = math.ceil(approximate + 2 / gap)
    return max(needed, 2 * effect.baseline.samples) if needed <= effect.baseline.samples else needed
