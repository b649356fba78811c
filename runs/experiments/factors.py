"""Crossing factors and named arms into a design's arms. A factor names a run's field by its dotted path."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import product
from typing import Any, NamedTuple, NoReturn

from boards.text import cut_to_fit
from runs.experiments.spec import MOST_ARMS, ExperimentSpec, NamedArm
from runs.spec.errors import Problem, SpecError, suggest

LONGEST_LABEL = 32
ARM = "arm"
"""Named arms are the levels of a factor with this name, so they cross with the others like any factor."""


class Variant(NamedTuple):
    """One arm before it is checked and frozen."""

    run: dict[str, Any]
    values: dict[str, Any]
    levels: dict[str, str]


def variants(spec: ExperimentSpec) -> Iterator[Variant]:
    """Each named arm under each combination of the factors' values. The first is the baseline."""
    combinations = list(crossed(spec.factors))
    if not spec.arms:
        for values, levels in combinations:
            yield Variant(with_changes(spec.run, values), values, levels)
        return
    if (count := len(spec.arms) * len(combinations)) > MOST_ARMS:
        _refuse("arms", f"make {count:,} arms with the factors; the most is {MOST_ARMS}. Drop some")
    for index, arm in enumerate(spec.arms):
        _refuse_overlap(arm, spec.factors, f"arms[{index}]")
        base = with_changes(spec.run, arm.changes, f"arms[{index}]")
        for values, levels in combinations:
            yield Variant(with_changes(base, values), {ARM: arm.name, **values}, {ARM: arm.name, **levels})


def _refuse_overlap(arm: NamedArm, factors: Mapping[str, Any], place: str) -> None:
    """A factor is applied last, and would silently undo what the arm sets."""
    for path, factor in product(arm.changes, factors):
        steps = zip(path.split("."), factor.split("."), strict=False)
        same_branch = all(own == other or "*" in (own, other) for own, other in steps)
        if same_branch and factor.count(".") <= path.count("."):
            _refuse(f"{place}.{path}", f"is also set by the factor {factor}; keep one of the two")


def crossed(factors: Mapping[str, Sequence[Any]]) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Each combination's values, and the short labels that name them."""
    if (count := math.prod(map(len, factors.values()))) > MOST_ARMS:
        _refuse("factors", f"make {count:,} arms; the most is {MOST_ARMS}. Drop some values")
    labelled = [zip(values, _labels(factor, values), strict=True) for factor, values in factors.items()]
    for combination in product(*labelled):
        chosen = dict(zip(factors, combination, strict=True))
        yield {f: value for f, (value, _) in chosen.items()}, {f: label for f, (_, label) in chosen.items()}


def arm_name(levels: Mapping[str, str]) -> str:
    """With several factors, a level that is a word speaks for itself: `all + first`, but `rounds=3`."""
    named = (
        level if factor == ARM or (len(levels) > 1 and _is_word(level)) else f"{factor}={level}"
        for factor, level in levels.items()
    )
    return " + ".join(named) or "base"


def _is_word(level: str) -> bool:
    return level[:1].isalpha() and level not in ("true", "false", "null")


def label_of(value: Any) -> str:
    if isinstance(value, str):
        # A function that was given in Python goes by its own name, and not by its import path.
        return getattr(value, "label", None) or " ".join(value.split()) or '""'
    if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
        return "+".join(str(item.get("name")) for item in value)
    return getattr(value, "typed", None) or json.dumps(value, ensure_ascii=False, default=str)


def _labels(factor: str, values: Sequence[Any]) -> list[str]:
    if not values:
        _refuse(f"factors.{factor}", "has no values; list those to compare, as in [true, false]")
    whole = [json.dumps(getattr(value, "typed", value), sort_keys=True, default=str) for value in values]
    for index, value in enumerate(whole):
        if value in whole[:index]:
            _refuse(
                f"factors.{factor}", f"lists {value:.60} twice; keep one, and use repeats to run it again"
            )
    labels = [cut_to_fit(label_of(value), LONGEST_LABEL) for value in values]
    if len(set(labels)) < len(labels):
        return [f"#{number} {label}" for number, label in enumerate(labels, 1)]
    return labels


def with_changes(
    base: Mapping[str, Any], values: Mapping[str, Any], source: str = "factors"
) -> dict[str, Any]:
    """A copy of the run with each value set at its dotted path. Errors name `source` as their place."""
    run = deepcopy(dict(base))
    # Whole tables first, so that `members` does not wipe out `members.*.model`.
    for path in sorted(values, key=lambda name: name.count(".")):
        *parents, field = path.split(".")
        for table in _tables(run, parents, f"{source}.{path}"):
            table[field] = deepcopy(values[path])
    return run


def _tables(run: dict[str, Any], path: Sequence[str], place: str) -> list[dict[str, Any]]:
    if not path:
        return [run]
    if path[0] == "members" and isinstance(run.get("members"), list):
        return _members(run["members"], ".".join(path[1:]), place)
    table = run.setdefault(path[0], {})
    if not isinstance(table, dict):
        _refuse(place, f"{path[0]} is not a table, so it has no fields")
    return _tables(table, path[1:], place)


def _members(members: Sequence[Any], name: str, place: str) -> list[dict[str, Any]]:
    tables = [member for member in members if isinstance(member, dict)]
    if not name:
        _refuse(place, 'does not say which member; write "members.NAME.FIELD", or * for all of them')
    chosen = [member for member in tables if name in ("*", member.get("name"))]
    if not chosen:
        names = [str(member.get("name")) for member in tables]
        _refuse(place, f"no member is named {name!r}; {suggest(name, [*names, '*'])}")
    return chosen


def _refuse(place: str, message: str) -> NoReturn:
    raise SpecError([Problem(place, message)])
