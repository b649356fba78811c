"""What workers do for runs."""

import logging
from threading import Event

from django.db import connection
from django.db.models.functions import Now
from django.tasks import task
from django.utils import timezone

from boards.writer import write
from runs.engine.leases import LEASE_SECONDS, shorten_impossible_leases
from runs.engine.steps import steps_of
from runs.models import Run, Status

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.5

stopping = Event()
"""Set when this worker has been told to stop."""


def enqueue(run: Run) -> None:
    """Leaves the run to the workers. Call it in the transaction that creates the run."""
    Run.objects.filter(pk=run.id).update(queued_at=Now())


@task
def drive_run(run_id: str) -> None:
    """Version 0.1.0 queued a run as this task, and its archives may still hold one."""
    enqueue(Run.objects.get(pk=run_id))


def sweep() -> None:
    """Takes the steps that are due in runs with no driver, and mends leases after a jump of the clock."""
    shorten_impossible_leases(Run.objects.filter(status__in=(Status.QUEUED, Status.RUNNING)))
    for run in Run.objects.filter(status=Status.RUNNING, due_at__lte=timezone.now()):
        with write(run.id) as board:
            steps_of(run).when_due(run, board)


def keep_sweeping() -> None:
    while not stopping.wait(SWEEP_SECONDS):
        try:
            sweep()
        except Exception:
            logger.exception("The sweep for runs that are due failed, and will be tried again")
            connection.close()
            stopping.wait(LEASE_SECONDS / 2)
