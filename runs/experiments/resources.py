"""What a design draws on outside itself: model endpoints, the operator's definitions, and files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from runs.experiments.design import Design
from runs.experiments.frozen_files import changed_files, digest_of_json
from runs.spec.errors import Problem, SpecError
from runs.spec.members import CommandSpec, ModelChoice, ModelSpec, SimulatedSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator
from runs.spec.trust import trust_problems


def models_of(spec: RunSpec) -> list[ModelChoice]:
    members: list[ModelChoice] = [member for member in spec.members if isinstance(member, ModelSpec)]
    return [*members, spec.judge] if spec.judge else members


def endpoints_of(spec: RunSpec, operator: Operator) -> list[str]:
    """The servers that a run calls: a host and port, or a provider's name."""
    choices = map(operator.model_for, models_of(spec))
    return sorted(
        {urlsplit(c.base_url).netloc.lower() if c.base_url else c.model.partition(":")[0] for c in choices}
    )


def is_instant(design: Design) -> bool:
    """Whether no run ever waits on anything, so that a second one beside it would only compete."""
    runs = design.arm_specs()
    return not (design.grader or any(run.has_verifier for run in runs)) and all(
        not (member.declared.costs_a_call or (isinstance(member, SimulatedSpec) and member.pace))
        for run in runs
        for member in run.members
    )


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
    runs = design.arm_specs()
    named: dict[str, set[Any]] = {
        "models": {choice.model for run in runs for choice in models_of(run)},
        "commands": {
            member.command for run in runs for member in run.members if isinstance(member, CommandSpec)
        },
        "checks": {design.grader, *(run.conditions.check for run in runs)},
    }
    return {
        f"{table}.{name}": digest_of_json(definition.model_dump(mode="json", exclude_defaults=True))
        for table, names in named.items()
        for name, definition in getattr(operator, table).items()
        if name in names
    }


def drift(design: Design, folder: str, operator: Operator) -> Iterator[str]:
    """A sentence for each thing that is no longer as it was when the design was frozen."""
    yield from changed_files(design.files, Path(folder))
    if design.definitions:
        now = definitions_used(design, operator)
        for name, digest in design.definitions.items():
            if now.get(name) != digest:
                yield f"[{name}] in swarmboard.toml has changed since the design was frozen"
