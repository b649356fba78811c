"""Who drives a run. The board's epoch shuts out an old driver; the lease says when to appoint a new one.

Times are the database's, so that workers on machines with different clocks judge a lease alike.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from threading import get_ident

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.backends.signals import connection_created
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from boards.models import Board
from boards.writer import Superseded
from runs.models import Run, Status

LEASE_SECONDS = 10
QUEUE_SECONDS = 300
"""How long a run may wait for its task before the task is taken to be lost."""


@dataclass(slots=True)
class Lease:
    run_id: str
    epoch: int
    follows_a_loss: bool = False
    """Whether the driver before this one vanished, and did not hand the run back."""
    _renewed: float = field(default_factory=time.monotonic)

    def keep(self) -> None:
        """Call it often: it writes only now and then."""
        if time.monotonic() - self._renewed > LEASE_SECONDS / 4:
            self.renew()

    def renew(self) -> None:
        self._renewed = time.monotonic()
        # The lookout's thread may renew it just after its driver has released it.
        held = self._own_row().filter(lease_until__isnull=False)
        held.update(lease_until=_in(LEASE_SECONDS), rescue_at=_in(LEASE_SECONDS))

    def release(self) -> None:
        self._own_row().update(lease_until=None, rescue_at=_in(QUEUE_SECONDS))

    def _own_row(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.run_id, board__epoch=self.epoch)


def take_over(run: Run, *, only_if_free: bool = False) -> Lease:
    """From now on, any earlier driver of this run can write nothing."""
    board, row = Board.objects.filter(pk=run.id), Run.objects.filter(pk=run.id)
    with transaction.atomic():
        board.update(epoch=F("epoch") + 1)
        was_held = row.filter(lease_until__isnull=False).exists()
        if only_if_free:
            row = row.filter(Q(lease_until=None) | Q(lease_until__lt=Now()))
        if not row.update(lease_until=_in(LEASE_SECONDS), rescue_at=_in(LEASE_SECONDS)):
            raise Superseded
        return Lease(run.id, board.values_list("epoch", flat=True).get(), was_held)


def expect_a_driver(run_id: str) -> None:
    Run.objects.filter(pk=run_id).update(rescue_at=_in(QUEUE_SECONDS))


def shorten_impossible_leases() -> None:
    """After the clock has jumped back, a dead driver's lease would last for as long as the jump."""
    held = Q(lease_until__gt=_in(2 * LEASE_SECONDS))
    queued = Q(rescue_at__gt=_in(QUEUE_SECONDS + LEASE_SECONDS))
    runs = Run.objects.filter(held | queued, status__in=(Status.QUEUED, Status.RUNNING))
    if runs.exists():
        runs.update(lease_until=Case(When(held, _in(LEASE_SECONDS))), rescue_at=_in(LEASE_SECONDS))


def abandoned_runs() -> QuerySet[Run]:
    return Run.objects.filter(status__in=(Status.QUEUED, Status.RUNNING), rescue_at__lt=Now())


def claim_rescue(run_id: str) -> bool:
    """True for just one of the workers that found the run abandoned."""
    return bool(abandoned_runs().filter(pk=run_id).update(rescue_at=_in(QUEUE_SECONDS)))


@contextmanager
def locks_expiring() -> Iterator[None]:
    """A driver paused inside a transaction would keep the board's lock from its successor.

    PostgreSQL can end such a session. SQLite cannot: there, all writers wait until it resumes or dies.
    """
    thread = get_ident()

    def limit(**signal_details: object) -> None:
        if get_ident() == thread:
            _limit_idle_transactions(f"'{LEASE_SECONDS}s'")

    limit()
    # A driver reconnects after a long wait or an outage.
    connection_created.connect(limit)
    try:
        yield
    finally:
        connection_created.disconnect(limit)
        with suppress(DatabaseError, InterfaceError):
            _limit_idle_transactions("DEFAULT")


def _limit_idle_transactions(limit: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET idle_in_transaction_session_timeout = {limit}")


def _in(seconds: float) -> Combinable:
    return Now() + timedelta(seconds=seconds)
