"""Checks that a design draws only on what its author may use."""

from runs.experiments.design import Design
from runs.spec.errors import Problem, SpecError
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
