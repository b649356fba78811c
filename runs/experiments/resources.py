"""What a design draws on outside itself: the operator's definitions, and trust."""

from typing import Any

from runs.engine.servers import models_of
from runs.experiments.design import Design
from runs.experiments.frozen_files import digest_of_json
from runs.spec.errors import Problem, SpecError
from runs.spec.members import CommandSpec
from runs.spec.server_config import Operator
from runs.spec.trust import trust_problems


def check_design_trust(design: Design, folder: str, operator: Operator, *, trusted: bool) -> None:
    problems = [
        Problem(f"run.{problem.field}", problem.message)
        for spec in design.arm_specs(folder)
        for problem in trust_problems(spec, trusted, operator)
    ]
    if not trusted and design.grader and design.grader not in operator.checks:
        known = ", ".join(operator.checks) or "none yet"
        problems.append(
            Problem("grader", f"must be one of the operator's [checks] in swarmboard.toml: {known}")
        )
    if not trusted and any("workspace" in task for task in design.tasks):
        problems.append(Problem("tasks", "a workspace can only be given from the command line; remove it"))
    if problems:
        raise SpecError(dict.fromkeys(problems))


def definitions_used(design: Design, operator: Operator) -> dict[str, str]:
    """Digests, because everyone in the project can read a design, and the operator's file is private."""
    return definitions_named(names_used(design), operator)


def names_used(design: Design) -> dict[str, set[Any]]:
    """For each of the operator's tables, the names that the design may have taken from it."""
    runs = design.arm_specs()
    return {
        "models": {choice.model for run in runs for choice in models_of(run)},
        "commands": {
            member.command for run in runs for member in run.members if isinstance(member, CommandSpec)
        },
        "checks": {design.grader, *(run.conditions.check for run in runs)},
    }


def definitions_named(named: dict[str, set[Any]], operator: Operator) -> dict[str, str]:
    return {
        f"{table}.{name}": digest_of_json(definition.model_dump(mode="json", exclude_defaults=True))
        for table, names in named.items()
        for name, definition in getattr(operator, table).items()
        if name in names
    }
