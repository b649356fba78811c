"""What a person can do to an experiment, the same through the pages and the API."""

from django.contrib.auth.models import User
from django.db import transaction

from boards.models import Project
from runs.access import require_not_archived
from runs.experiments import lifecycle, tasks
from runs.experiments.freezing import Plan
from runs.experiments.models import Experiment
from runs.experiments.resources import check_design_trust
from runs.spec.budgets import Budget
from runs.spec.errors import SpecError
from runs.spec.server_config import load_operator


@transaction.atomic
def start(user: User, plan: Plan, project: Project) -> Experiment:
    require_not_archived(project)
    experiment = lifecycle.create_experiment(plan, project, by=user)
    tasks.enqueue(experiment)
    return experiment


@transaction.atomic
def stop(user: User, experiment: Experiment) -> None:
    if experiment.running:
        lifecycle.stop(experiment, by=user)


@transaction.atomic
def resume(user: User, experiment: Experiment, budget: Budget | None = None) -> None:
    if not lifecycle.has_more_to_run(experiment):
        raise lifecycle.CannotResume("It has finished, so there is nothing to resume.")
    if experiment.trusted and not user.is_superuser and not _could_start_here(experiment):
        raise lifecycle.CannotResume(
            "It names commands, paths or endpoints given on the command line, so an operator must resume it."
        )
    is_worked_on = experiment.running and not (experiment.stalled or experiment.stop_reason)
    lifecycle.resume(experiment, budget, by=user)
    if not is_worked_on:
        tasks.enqueue(experiment)


def _could_start_here(experiment: Experiment) -> bool:
    try:
        check_design_trust(experiment.design, experiment.folder, load_operator(), trusted=False)
    except SpecError:
        return False
    return True
