"""Finds the experiments that have been left to the workers."""

from collections.abc import Container, Iterator
from functools import partial

from runs.engine.outages import DATABASE_FAILURES
from runs.engine.work import Supply
from runs.experiments.lifecycle import mark_ended
from runs.experiments.models import Experiment
from runs.experiments.tasks import settle_experiment, store_figures
from runs.experiments.workers import halt_for, supply_for


def queued_experiments(known: Container[object]) -> Iterator[Supply]:
    """Their figures are left to tasks, so that computing them holds up no run."""
    queued = Experiment.objects.filter(status=Experiment.Status.RUNNING, queued=True)
    for experiment_id in list(queued.values_list("pk", flat=True)):
        if experiment_id not in known:
            experiment = Experiment.objects.get(pk=experiment_id)
            try:
                supply = supply_for(experiment)
            except DATABASE_FAILURES:
                raise
            except Exception as error:
                # Otherwise one design that cannot be read would stop every worker, again and again.
                halt_for(experiment, error)
                mark_ended(experiment)
                continue
            supply.refresh_figures = partial(store_figures.enqueue, experiment_id)
            supply.on_over = partial(_leave_to_settle, experiment_id)
            yield supply


def _leave_to_settle(experiment_id: str) -> None:
    if Experiment.objects.filter(pk=experiment_id, queued=True).update(queued=False):
        settle_experiment.enqueue(experiment_id)
