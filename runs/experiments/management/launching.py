"""Starts or resumes an experiment from this machine. The command and the Python API both call these."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rich.console import Console

from runs.experiments import lifecycle, tasks
from runs.experiments.design import Design
from runs.experiments.freezing import Plan
from runs.experiments.management.foreground import run_in_foreground
from runs.experiments.models import Experiment
from runs.experiments.preview import warnings
from runs.experiments.spec import MOST_AT_ONCE
from runs.kit.commands import BadInput, project_named
from runs.members.confining import check_confinable
from runs.members.readiness import check_ready
from runs.spec.budgets import parse_budget
from runs.spec.until import parse_count
from runs.system.address import public_url


def read_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The limits that take the place of the spec's, from the options that were given."""
    settings: dict[str, Any] = {}
    for name in ("budget", "concurrency", "endpoint_limit"):
        if options.get(name) is not None:
            try:
                parse = parse_budget if name == "budget" else parse_count
                settings[name] = parse(str(options[name]))
            except ValueError as error:
                raise BadInput(f"--{name.replace('_', '-')}: {error}") from None
            if name != "budget" and settings[name] > MOST_AT_ONCE:
                raise BadInput(f"--{name.replace('_', '-')}: the most is {MOST_AT_ONCE}.")
    return settings


def start(plan: Plan, project: str, *, queue: bool = False) -> Experiment:
    if not queue:
        _check_models(plan.design)
    return lifecycle.create_experiment(plan, project_named(project, create=True), trusted=True)


def resume(
    experiment: Experiment, plan: Plan | None, settings: Mapping[str, Any], *, queue: bool = False
) -> None:
    """A `plan`, if one is given, must still be this experiment's."""
    if not queue and lifecycle.has_more_to_run(experiment):
        _check_models(experiment.design)
    if plan and not _is_design_of(plan, experiment):
        raise BadInput("The spec no longer gives this experiment's design. Leave it out to resume as frozen.")
    try:
        lifecycle.resume(experiment, by=None, **settings)
    except lifecycle.CannotResume as error:
        raise BadInput(f"Experiment {experiment.id} cannot be resumed. {error}") from None


def see_through(experiment: Experiment, console: Console, *, queue: bool = False) -> bool:
    """Shows progress until the experiment is over. Returns False if a person interrupted it first."""
    if not experiment.running:
        return True
    console.print(f"Experiment {experiment.id}: {public_url()}{experiment.get_absolute_url()}")
    for warning in () if experiment.subject else warnings(experiment.design, experiment.spending_limit):
        console.print(warning, style="yellow")
    if queue:
        tasks.enqueue(experiment)
        console.print("Queued for `swarmboard serve` or `swarmboard worker`. Ctrl-C only stops watching.")
    if run_in_foreground(experiment, console, only_watch=queue):
        return True
    if not queue:
        lifecycle.stop(experiment)
    return False


def _is_design_of(plan: Plan, experiment: Experiment) -> bool:
    """What has changed in swarmboard.toml is judged when it resumes."""
    design = lifecycle.approved_design(plan, trusted=True)
    return replace(design, definitions=experiment.design.definitions).digest == experiment.design_hash


def _check_models(design: Design) -> None:
    """A missing key would otherwise be found only when the first runs had failed."""
    for spec in design.arm_specs():
        check_ready(spec)
        if design.grader:
            check_confinable(spec, grader=design.grader)
