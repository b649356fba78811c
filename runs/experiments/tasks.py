"""What workers do for experiments."""

from django.tasks import task

from runs.experiments.models import Experiment
from runs.tasks import SLICE_SECONDS, stopping


def enqueue(experiment: Experiment) -> None:
    from runs.experiments.lifecycle import lane_count

    for _ in range(lane_count(experiment)):
        work_a_while.enqueue(experiment.id)


@task
def work_a_while(experiment_id: str) -> None:
    from runs.experiments.workers import work

    if not work(Experiment.objects.get(pk=experiment_id), stopping, SLICE_SECONDS):
        work_a_while.enqueue(experiment_id)


@task
def store_figures(experiment_id: str) -> None:
    from runs.experiments.reports import bring_up_to_date

    bring_up_to_date(Experiment.objects.get(pk=experiment_id))
