"""Which arms are compared, each comparison being a set of weights over the arms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from runs.experiments.design import Arm
from runs.experiments.phrases import arm_sides, setting, sides

# Past this many arms, all pairs would drown the correction, so each is compared with the first.
ALL_PAIRS_UP_TO = 6


@dataclass(frozen=True, slots=True)
class Contrast:
    kind: Literal["pair", "main", "interaction"]
    name: str
    subject: str
    baseline: str
    weights: Mapping[int, float]
    sides: tuple[str, str]
    """The subject and the baseline in plain words, such as "with 3 rounds" and "with 1 round"."""
    effect: str = ""
    """For an interaction, the change whose effect differs between the sides."""

    @property
    def span(self) -> float:
        """The largest value that it can take on a measure between 0 and 1."""
        return round(sum(weight for weight in self.weights.values() if weight > 0), 9)


def contrast_families(arms: Sequence[Arm]) -> list[list[Contrast]]:
    """The families that Holm's method corrects, the one that answers the design's question first."""
    pairs = list(_pairs(arms))
    levels = _levels(arms)
    if len(levels) < 2 or not _is_crossed(arms, levels):
        return [pairs] if pairs else []
    return [[*_main_effects(arms, levels), *_interactions(arms, levels)], pairs]


def _levels(arms: Sequence[Arm]) -> dict[str, list[str]]:
    found = {factor: list(dict.fromkeys(arm.levels[factor] for arm in arms)) for factor in arms[0].levels}
    return {factor: levels for factor, levels in found.items() if len(levels) > 1}


def _is_crossed(arms: Sequence[Arm], levels: Mapping[str, list[str]]) -> bool:
    return math.prod(map(len, levels.values())) == len(arms)


def _pairs(arms: Sequence[Arm]) -> Iterator[Contrast]:
    for first, second in combinations(range(len(arms)), 2):
        if first == 0 or len(arms) <= ALL_PAIRS_UP_TO:
            subject, baseline = arms[second].name, arms[first].name
            weights, words = {second: 1, first: -1}, arm_sides(arms[second], arms[first])
            yield Contrast("pair", f"{subject} vs {baseline}", subject, baseline, weights, words)


def _main_effects(arms: Sequence[Arm], levels: Mapping[str, list[str]]) -> Iterator[Contrast]:
    for factor, (baseline, *others) in levels.items():
        for level in others:
            signs = [(arm.levels[factor] == level) - (arm.levels[factor] == baseline) for arm in arms]
            name = f"{factor}: {level} vs {baseline}"
            weights, words = _weights(signs, 1), sides({factor: level}, {factor: baseline})
            yield Contrast("main", name, f"{factor}={level}", f"{factor}={baseline}", weights, words)


def _interactions(arms: Sequence[Arm], levels: Mapping[str, list[str]]) -> Iterator[Contrast]:
    two_level = [factor for factor, values in levels.items() if len(values) == 2]
    for one, other in combinations(two_level, 2):
        signs = [
            1 if (arm.levels[one] == levels[one][0]) == (arm.levels[other] == levels[other][0]) else -1
            for arm in arms
        ]
        subject, baseline = sides({other: levels[other][1]}, {other: levels[other][0]})
        yield Contrast(
            "interaction",
            f"{one} \N{MULTIPLICATION SIGN} {other}",
            f"the effect of {one}={levels[one][1]} under {other}={levels[other][1]}",
            f"under {other}={levels[other][0]}",
            _weights(signs, 2),
            (subject, baseline),
            effect=f"{setting(one, levels[one][1])}, against {setting(one, levels[one][0])},",
        )


def _weights(signs: Sequence[int], span: int) -> dict[int, float]:
    return {arm: sign * span / signs.count(1) for arm, sign in enumerate(signs) if sign}
