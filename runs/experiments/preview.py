"""What an experiment would do, for a dry run."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from boards.text import counted, listed
from runs.engine.estimates import Estimate, as_range, estimate_run
from runs.engine.servers import servers_of
from runs.experiments.design import Design, Place
from runs.experiments.first_task import first_task, warnings_on_tasks
from runs.experiments.freezing import Plan
from runs.experiments.frozen_files import SPEC_DIR
from runs.experiments.lifecycle import approved_design
from runs.spec.budgets import Budget, budget_fields
from runs.spec.calls import most_model_calls, most_turns
from runs.spec.members import CommandSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator, load_operator

FEWEST_USEFUL_TASKS = 6
TASKS_TO_ESTIMATE_FROM = 40


def preview(plan: Plan, *, trusted: bool, listed: int | None = None) -> dict[str, Any]:
    design, operator = approved_design(plan, trusted=trusted), load_operator()
    each, specs = len(design.tasks) * design.repeats, design.arm_specs()
    estimates = _estimates(design, operator)
    arms = [
        {
            "name": arm.name,
            "factors": arm.factors,
            "runs": each,
            **_calls(spec, each),
            "estimate": _estimate_json(design, [ends]),
        }
        for arm, spec, ends in zip(design.arms, specs, estimates, strict=True)
    ]
    return {
        "dry_run": True,
        "name": design.name,
        "design_hash": design.digest,
        "tasks": len(design.tasks),
        "repeats": design.repeats,
        "planned": design.size,
        "turns": sum(arm["turns"] for arm in arms),
        "model_calls": sum(arm["model_calls"] for arm in arms),
        # The addresses behind the operator's names are private.
        "endpoints": sorted({name for spec in specs if trusted for name in servers_of(spec, operator)}),
        **budget_fields(plan.budget),
        "estimate": _estimate_json(design, estimates),
        "share_calls": design.share_calls,
        "arms": arms,
        "files": design.files,
        "order": [design.describe(place) for place in islice(design.places(), listed)],
        "first_task": first_task(design),
        "warnings": list(warnings(design, plan.budget)),
    }


def _calls(spec: RunSpec, runs: int) -> dict[str, int]:
    """Upper bounds, with second asks and tools."""
    turns = sum(most_turns(spec, member) for member in spec.members)
    return {"turns": runs * turns, "model_calls": runs * most_model_calls(spec)}


def _estimates(design: Design, operator: Operator) -> list[tuple[Estimate, Estimate]]:
    """Returns the low and the high end for each arm, as if it shared no call, from a spread of tasks."""
    sampled = range(0, len(design.tasks), -(-len(design.tasks) // TASKS_TO_ESTIMATE_FROM))
    runs_for_each = len(design.tasks) * design.repeats / len(sampled)
    ends = []
    for arm in range(len(design.arms)):
        specs = [design.run_spec(Place(task, arm, 1)) for task in sampled]
        low, high = (
            sum((estimate_run(spec, operator, high=is_high) for spec in specs), Estimate())
            for is_high in (False, True)
        )
        ends.append((low.times(runs_for_each), high.times(runs_for_each)))
    return ends


def _estimate_json(design: Design, ends: list[tuple[Estimate, Estimate]]) -> dict[str, Any] | None:
    """At the least, every other arm shares all its calls with the dearest."""
    lows, highs = zip(*ends, strict=True)
    high = sum(highs, Estimate())
    low = (
        max(lows, key=lambda end: (end.cost or 0, end.tokens))
        if design.share_calls
        else sum(lows, Estimate())
    )
    return as_range(low, high) if high.tokens else None


def warnings(design: Design, budget: Budget | None) -> Iterator[str]:
    specs = design.arm_specs()
    tasks, with_gold = len(design.tasks), sum("gold" in task for task in design.tasks)
    yield from warnings_on_tasks(design)
    if told := [arm.name for arm, spec in zip(design.arms, specs, strict=True) if spec.uses_gold]:
        yield f"A member is given the gold answer in: {listed(told)}. Those runs are marked."
    if tasks < FEWEST_USEFUL_TASKS:
        yield f"With {counted(tasks, 'task')} no difference can be shown, however many repeats there are."
    if 0 < with_gold < tasks:
        yield f"Accuracy will leave out the {counted(tasks - with_gold, 'task')} with no gold answer."
    if budget and any(isinstance(member, CommandSpec) for spec in specs for member in spec.members):
        yield "Commands report no tokens, so the budget does not count what they spend."
    if design.grader:
        if SPEC_DIR not in design.grader and f"checks.{design.grader}" not in design.definitions:
            yield "The grader names no file beside the spec. If it should, correct the path."
        return
    if with_gold and any(spec.vote_rule is None for spec in specs):
        yield "The tasks have gold answers, but nothing reads them. Add [run.vote] or a grader."
    elif not with_gold and not any(spec.gold for spec in specs):
        yield "With no gold answers and no grader, nothing will say whether a run was right."
