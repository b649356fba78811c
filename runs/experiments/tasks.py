"""What workers do for experiments."""

from django.tasks import task

from runs.experiments.lifecycle import settle
from runs.experiments.models import Experiment
from runs.experiments.reports import bring_up_to_date


def enqueue(experiment: Experiment) -> None:
    """Leaves the experiment to the workers, all of which take a part in it."""
    Experiment.objects.filter(pk=experiment.pk).update(queued=True)


@task
def settle_experiment(experiment_id: str) -> None:
    settle(Experiment.objects.get(pk=experiment_id))


@task
def store_figures(experiment_id: str) -> None:
    bring_up_to_date(Experiment.objects.get(pk=experiment_id))


@task
def work_a_while(experiment_id: str) -> None:
    """Version 0.1.0 queued an experiment as this task, and its archives may still hold one."""
    enqueue(Experiment.objects.get(pk=experiment_id))
