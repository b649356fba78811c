"""The tasks by arms grid, in which each square sums up one task's repeats in one arm."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any
from urllib.parse import urlencode

from runs.experiments import wording
from runs.experiments.models import Experiment
from runs.experiments.outcomes import Measure, Outcome, measure_named
from runs.experiments.reports import observations

_NO_AND_YES = {"correct": ("wrong", "right"), "passed": ("failed", "passed")}


@dataclass(frozen=True, slots=True)
class Square:
    text: str
    tone: str
    url: str


def tasks_that_differ(experiment: Experiment, measure: str) -> list[int]:
    values: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seen in observations(experiment):
        if (value := measure_named(measure).read(seen.outcome)) is not None:
            values[seen.task][seen.arm].append(value)
    return sorted(
        task for task, arms in values.items() if len({round(fmean(v), 9) for v in arms.values()}) > 1
    )


def grid_rows(
    experiment: Experiment, tasks: Sequence[int], measure: str | None
) -> list[tuple[Mapping[str, Any], list[Square | None]]]:
    started = experiment.cells.filter(task__in=tasks).exclude(run=None)
    runs: dict[tuple[int, int], dict[str, Outcome | None]] = defaultdict(dict)
    outcomes = {seen.run: seen.outcome for seen in observations(experiment, tasks)}
    for task, arm, run in started.values_list("task", "arm", "run_id"):
        runs[task, arm][run] = outcomes.get(run)
    design = experiment.design

    def square(task: int, arm: int) -> Square | None:
        if not (own := runs.get((task, arm))):
            return None
        query = urlencode({"task": design.tasks[task]["id"], "arm": arm})
        url = (
            f"/runs/{next(iter(own))}/" if len(own) == 1 else f"{experiment.get_absolute_url()}runs/?{query}"
        )
        finished = [outcome for outcome in own.values() if outcome]
        if len(finished) < len(own) and (experiment.running or not finished):
            return Square("running" if experiment.running else "paused", "info", url)
        return Square(*(_summed_up(finished, measure_named(measure)) if measure else ("done", "")), url)

    return [(design.tasks[task], [square(task, arm) for arm in range(len(design.arms))]) for task in tasks]


def _summed_up(outcomes: Sequence[Outcome], measure: Measure) -> tuple[str, str]:
    counted = [outcome for outcome in outcomes if outcome.whole or measure.of_every_run]
    if not counted:
        return ("spoiled" if any(outcome.spoiled for outcome in outcomes) else "stopped"), "warn"
    values = [value for outcome in counted if (value := measure.read(outcome)) is not None]
    if not values:
        return "n/a", ""
    mean, tone = fmean(values), ""
    if measure.better:
        tone = "warn" if 0 < mean < 1 else "good" if bool(mean) == (measure.better == "higher") else "bad"
    if measure.kind != "rate":
        return wording.level(mean, measure.key), tone
    if len(values) > 1:
        return f"{sum(values)} of {len(values)}", tone
    return _NO_AND_YES.get(measure.key, ("no", "yes"))[bool(mean)], tone
