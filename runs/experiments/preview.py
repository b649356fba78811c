"""What an experiment would do, for a dry run."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from runs.engine.servers import servers_of
from runs.experiments.design import Design
from runs.experiments.freezing import Plan
from runs.experiments.frozen_files import SPEC_DIR
from runs.experiments.lifecycle import approved_design
from runs.experiments.wording import counted
from runs.spec.members import CommandSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import load_operator

FEWEST_USEFUL_TASKS = 6


def preview(plan: Plan, *, trusted: bool, listed: int | None = None) -> dict[str, Any]:
    design, operator = approved_design(plan, trusted=trusted), load_operator()
    each, specs = len(design.tasks) * design.repeats, design.arm_specs()
    arms = [
        {"name": arm.name, "factors": arm.factors, "runs": each, **_calls(spec, each)}
        for arm, spec in zip(design.arms, specs, strict=True)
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
        "budget": plan.budget,
        "arms": arms,
        "files": design.files,
        "order": [design.describe(place) for place in islice(design.places(), listed)],
        "warnings": list(warnings(design, plan.budget)),
    }


def _calls(spec: RunSpec, runs: int) -> dict[str, int]:
    """Upper bounds, with second asks and tools."""
    turns = spec.rounds
    if not spec.declared.has_rounds:
        turns = min(spec.caps.max_posts_per_member, spec.conditions.count or spec.caps.max_posts)
    models = sum(member.declared.calls_model for member in spec.members)
    return {"turns": runs * turns * len(spec.members), "model_calls": runs * turns * models}


def warnings(design: Design, budget: int | None) -> Iterator[str]:
    specs = design.arm_specs()
    tasks, with_gold = len(design.tasks), sum("gold" in task for task in design.tasks)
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
