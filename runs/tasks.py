"""What workers do."""

import logging
from contextlib import suppress
from threading import Event

from django.db import connection, transaction
from django.tasks import task
from django.utils import timezone

from boards.writer import Superseded, write
from runs.engine.leases import (
    LEASE_SECONDS,
    abandoned_runs,
    claim_rescue,
    expect_a_driver,
    shorten_impossible_leases,
)
from runs.engine.steps import steps_of
from runs.models import Run, Status
from runs.spec.modes import modes_that

logger = logging.getLogger(__name__)

SLICE_SECONDS = 30
SWEEP_SECONDS = 0.5

stopping = Event()
"""Set when this worker has been told to stop."""


def enqueue(run: Run) -> None:
    """Call it in the transaction that creates the run, and neither can exist without the other."""
    if run.declared.gives_turns:
        expect_a_driver(run.id)
        drive_run.enqueue(run.id)


@task
def drive_run(run_id: str) -> None:
    """Safe to run twice: the second finds the lease taken, and leaves."""
    from runs.engine.driving import drive

    run = Run.objects.get(pk=run_id)
    with suppress(Superseded):
        if not run.closed and not drive(run, stop=stopping, seconds=SLICE_SECONDS, only_if_free=True):
            drive_run.enqueue(run_id)


def sweep() -> None:
    """Finds the runs that nothing else would end: those whose driver has gone, and open ones out of time."""
    shorten_impossible_leases()
    driven = modes_that(lambda mode: mode.gives_turns)
    for run_id in abandoned_runs().filter(mode__in=driven).values_list("pk", flat=True):
        with transaction.atomic():
            if claim_rescue(run_id):
                drive_run.enqueue(run_id)
    take_due_steps()


def take_due_steps() -> None:
    for run in Run.objects.filter(status=Status.RUNNING, due_at__lte=timezone.now()):
        with write(run.id) as board:
            steps_of(run).when_due(run, board)


def keep_sweeping() -> None:
    while not stopping.wait(SWEEP_SECONDS):
        try:
            sweep()
        except Exception:
            logger.exception("The sweep for abandoned runs failed, and will be tried again")
            connection.close()
            # Leases lapse in an outage, and their live drivers get the first chance to renew them.
            stopping.wait(LEASE_SECONDS / 2)
