"""From a spec to a frozen design. Every run is checked here, so that bad input starts nothing."""

import json
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from boards.text import storable_json
from runs.engine.workspace import needs_workspace
from runs.experiments.design import GOAL_SLOT, Arm, Design, Place
from runs.experiments.factors import ARM, Variant, arm_name, variants
from runs.experiments.frozen_files import anchored, digest_of, files_named_in
from runs.experiments.spec import MOST_RUNS, ExperimentSpec, parse_experiment
from runs.experiments.task_sources import TaskSource, check_golds_are_answers, sampled, with_tasks
from runs.spec.budgets import Budget
from runs.spec.errors import Problem, SpecError
from runs.spec.files import read_toml
from runs.spec.members import CommandSpec, PythonSpec
from runs.spec.run import RunSpec, parse_arm
from runs.spec.until import parse_until

MOST_ARM_CHARS = 8_000_000
MOST_GOAL_SLOTS = 10


@dataclass(frozen=True, slots=True)
class Plan:
    """A design, with the settings that change how it is run and not what it finds."""

    design: Design
    folder: str
    budget: Budget | None
    concurrency: int | None
    endpoint_limit: int | None


def load_plan(path: Path) -> Plan:
    data = {"name": path.stem, **read_toml(path)}
    try:
        return freeze(data, path.parent.resolve())
    except SpecError as error:
        raise SpecError(error.problems, str(path)) from None


def freeze(data: Mapping[str, Any], folder: Path | None = None, source: TaskSource | None = None) -> Plan:
    """Without a `folder` the spec came through the web, and no path in it is opened.

    A `source` takes the place of any tasks that the spec has.
    """
    if source is None and isinstance(name := data.get("tasks"), str):
        if folder is None or "\0" in name:
            _refuse("tasks", "cannot name a file here; upload it, or list the tasks as {id, goal, gold}")
        source = TaskSource(folder / name, name)
    data, tasks_file = with_tasks(data, source)
    spec = parse_experiment(data)
    spec = spec.model_copy(update={"tasks": sampled(spec.tasks, spec)})
    if not spec.grader:
        check_golds_are_answers(spec.tasks)
    if storable_json(chosen := [spec.run, spec.factors, [arm.changes for arm in spec.arms]]) != chosen:
        _refuse("", "The run, an arm or a factor holds a NUL character or a lone surrogate. Remove it")
    design = Design(
        **spec.model_dump(include={"name", "repeats", "order_seed", "policy_seed", "primary"}),
        **spec.model_dump(include={"grader", "grader_timeout"}),
        tasks=[task.model_dump(exclude_none=True) for task in spec.tasks],
        arms=list(_arms(spec)),
        tasks_file=tasks_file,
        version=2,
        share_calls=spec.share_calls,
    )
    _check_size(design)
    _check_tasks(design)
    if folder is not None:
        design = _with_files(design, spec, folder)
    elif spec.freeze:
        _refuse("freeze", "cannot name files here; remove it")
    return Plan(design, str(folder or ""), spec.budget, spec.concurrency, spec.endpoint_limit)


def _refuse(field: str, message: str) -> NoReturn:
    raise SpecError([Problem(field, message)])


def _arms(spec: ExperimentSpec) -> Iterator[Arm]:
    chars = 0
    for variant in variants(spec):
        # One long value given to every member of every arm makes a vast design from a small spec.
        if (chars := chars + _chars_in(variant.run)) > MOST_ARM_CHARS:
            _refuse("factors", f"the arms' specs pass {MOST_ARM_CHARS:,} characters in all. Split the design")
        yield _arm(spec, variant)


def _chars_in(run: Mapping[str, Any]) -> int:
    members = run.get("members")
    total = len(repr({**run, "members": None}))
    for member in members if isinstance(members, list) else ():
        if (total := total + len(repr(member))) > MOST_ARM_CHARS:
            break
    return total


def _arm(spec: ExperimentSpec, variant: Variant) -> Arm:
    fields, values, levels = variant
    if "policy_seed" in spec.run:
        _refuse("run.policy_seed", "is derived for each task and repeat; move it above [run]")
    data = {"goal": GOAL_SLOT, **fields}
    derives_seed = data.get("initiation_policy") == "random-single" and "policy_seed" not in data
    has_gold = any(task.gold for task in spec.tasks)
    try:
        run = parse_arm(data | {"policy_seed": 0} if derives_seed else data, tasks_have_gold=has_gold)
    except SpecError as error:
        raise SpecError(_located(problem, spec, levels) for problem in error.problems) from None
    if problems := [_located(problem, spec, levels) for problem in _unfit(run)]:
        raise SpecError(problems)
    frozen = run.model_dump(mode="json", exclude_none=True, exclude={"policy_seed"} if derives_seed else None)
    # Otherwise programs would run in the spec's folder, beside the gold answers and each other's files.
    has_folder = needs_workspace(run) or any(task.workspace for task in spec.tasks)
    frozen["copy_workspace"] = bool(has_folder or (spec.grader and run.declared.has_policies))
    if run.vote_rule is not None:
        frozen.setdefault("vote", {})
    if run.vote and "type" not in run.vote.model_fields_set:
        # Its default depends on each task's gold.
        del frozen["vote"]["type"]
    return Arm(arm_name(levels), json.loads(json.dumps(values)), levels, frozen)


def _unfit(run: RunSpec) -> Iterator[Problem]:
    if GOAL_SLOT not in run.goal:
        yield Problem(
            "goal", f"comes from each task; remove it, or put {GOAL_SLOT} where the task's goal goes"
        )
    if run.goal.count(GOAL_SLOT) > MOST_GOAL_SLOTS:
        yield Problem("goal", f"holds {GOAL_SLOT} more than {MOST_GOAL_SLOTS} times; remove some")
    for index, member in enumerate(run.members):
        if member.declared.external:
            fix = "use a command or python member to run your own agent"
            yield Problem(f"members[{index}].kind", f"nobody could join each run of an experiment; {fix}")
    if not run.declared.gives_turns:
        yield Problem("mode", "nothing drives an open run; use swarm, goal or meeting")


def _located(problem: Problem, spec: ExperimentSpec, levels: Mapping[str, str]) -> Problem:
    """The problem, at the place in the experiment's spec where its field was set."""
    if problem.field in spec.factors:
        return Problem(f"factors.{problem.field}", problem.message)
    message = problem.message + (f" (in the arm {arm_name(levels)})" if levels else "")
    for index, arm in enumerate(spec.arms):
        set_here = any(f"{problem.field}.".startswith((f"{path}.", f"{path}[")) for path in arm.changes)
        if set_here and arm.name == levels[ARM]:
            return Problem(f"arms[{index}].{problem.field}", message)
    return Problem(f"run.{problem.field}", message)


def _check_size(design: Design) -> None:
    if design.size > MOST_RUNS:
        _refuse("repeats", f"the design has {design.size:,} runs; the most is {MOST_RUNS:,}. Split it")


def _check_tasks(design: Design) -> None:
    """Tasks that differ only in their goals fit alike, if the longest one does."""
    by_length = sorted(enumerate(design.tasks), key=lambda pair: (len(pair[1]["goal"]), -pair[0]))
    kinds = {_what_must_fit(task): index for index, task in by_length}
    for index in sorted(kinds.values()):
        task = design.tasks[index]
        for arm in range(len(design.arms)):
            try:
                design.run_spec(Place(index, arm, 1))
            except SpecError as error:
                _refuse("tasks", f"the task {task['id']!r} does not fit the run: {error.problems[0]}")


def _what_must_fit(task: Mapping[str, Any]) -> str:
    columns = sorted(task.get("values", ()))
    return repr([columns, *(task.get(key) for key in ("gold", "options", "workspace"))])


def _with_files(design: Design, spec: ExperimentSpec, folder: Path) -> Design:
    holders = [*design.tasks, *(arm.run for arm in design.arms)]
    workspaces = dict.fromkeys(holder["workspace"] for holder in holders if "workspace" in holder)
    graders = list(files_named_in(design.grader or "", folder))
    for workspace in workspaces:
        _check_workspace(
            folder, workspace, [*graders, *([design.tasks_file["name"]] if design.tasks_file else [])]
        )
    programs = (name for command in _programs(design) for name in files_named_in(command, folder))
    try:
        files = {
            name: digest_of(folder / name)
            for name in sorted({*graders, *programs, *workspaces, *spec.freeze})
        }
    except OSError as error:
        _refuse("freeze" if spec.freeze else "", f"{error.filename} cannot be read: {error.strerror}")
    anchor = partial(anchored, folder=folder, workspaces=[folder / workspace for workspace in workspaces])
    return replace(
        design,
        files=files,
        # Members can write to the workspace, so no file of the grader's may be looked up there.
        grader=design.grader and anchored(design.grader, folder, ()),
        arms=[_anchored_arm(arm, anchor) for arm in design.arms],
    )


def _anchored_arm(arm: Arm, anchor: Callable[[str], str]) -> Arm:
    run = deepcopy(arm.run)
    for member in run["members"]:
        if "command" in member:
            member["command"] = anchor(member["command"])
    for index, condition in enumerate(run.get("until", ())):
        if check := parse_until([condition]).check:
            run["until"][index] = f"check {anchor(check)}"
    return replace(arm, run=run)


def _check_workspace(folder: Path, workspace: str, hidden: list[str]) -> None:
    template = (folder / workspace).resolve()
    if not template.is_dir():
        _refuse("workspace", f"{template} is not a folder; create it or correct the path")
    for name in hidden:
        if (folder / name).resolve().is_relative_to(template):
            _refuse("workspace", f"holds {name}, which members must not see; move it out of {template}")


def _programs(design: Design) -> Iterator[str]:
    for run in design.arm_specs():
        yield from (member.command for member in run.members if isinstance(member, CommandSpec))
        modules = (
            member.callable.partition(":")[0] for member in run.members if isinstance(member, PythonSpec)
        )
        yield from (f"{module.replace('.', '/')}.py" for module in modules)
        if run.conditions.check:
            yield run.conditions.check
