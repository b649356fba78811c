"""One arm's level on one measure. Repeats are averaged within their task first."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from runs.experiments import statistics
from runs.experiments.outcomes import FILTERS, Measure, Observation, Outcome

type Json = dict[str, Any]


def task_means(runs: Iterable[Observation], read: Callable[[Outcome], float | None]) -> dict[int, float]:
    return means_by_task((seen.task, read(seen.outcome)) for seen in runs)


def means_by_task(values: Iterable[tuple[int, float | None]]) -> dict[int, float]:
    by_task = defaultdict(list)
    for task, value in values:
        if value is not None:
            by_task[task].append(value)
    return {task: fmean(repeats) for task, repeats in by_task.items()}


def summary(runs: Sequence[Observation], measure: Measure) -> Json | None:
    """Wherever it has a `count`, its `value` is that count divided by `of`."""
    means = list(task_means(runs, measure.read).values())
    if not means:
        return None
    if measure.key == "unparsed":
        return _unparsed(runs, len(means))
    values = [value for seen in runs if (value := measure.read(seen.outcome)) is not None]
    estimate = statistics.rate(means) if measure.bounded else statistics.mean(means)
    found = asdict(estimate) | {"tasks": len(means), "of": len(values)}
    if measure.kind != "rate":
        return found if estimate.low is None else found | {"low": max(0.0, estimate.low)}
    if math.isclose(fmean(values), estimate.value):
        return found | {"count": sum(values), "unit": "runs"}
    # Some tasks have more repeats than others, so a count of runs would give another percentage.
    return found | {"count": math.fsum(means), "of": len(means), "unit": "tasks"}


def rate(runs: Sequence[Observation], read: Callable[[Outcome], float | None]) -> Json | None:
    return summary(runs, Measure("", "", "rate", read))


def count_of(runs: Iterable[Observation], filter_name: str) -> int:
    return sum(bool(FILTERS[filter_name].holds(seen.outcome)) for seen in runs)


def _unparsed(runs: Sequence[Observation], tasks: int) -> Json:
    """A share of all results, whose interval is as wide as that of one trial for each task."""
    unparsed = sum(seen.outcome.unparsed for seen in runs)
    results = sum(seen.outcome.results for seen in runs)
    estimate = statistics.rate([unparsed / results] * tasks)
    return asdict(estimate) | {"tasks": tasks, "of": results, "count": unparsed, "unit": "results"}
