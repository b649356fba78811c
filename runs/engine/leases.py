"""Who works on what. A lease says when to appoint a successor; a board's epoch shuts the old driver out.

Times are the database's, so that workers on machines with different clocks judge a lease alike.
An experiment's cell has no lease of its own: whoever holds its run holds the cell.
"""

import os
import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from threading import get_ident
from typing import Any
from uuid import uuid4

import psutil
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.backends.signals import connection_created
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from boards.models import Board
from boards.writer import Superseded
from runs.models import Leased, Run

LEASE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Lease:
    model: type[Leased]
    pk: Any
    holder: str
    epoch: int = 0
    """That of a run's board, which each of its driver's writes checks."""
    follows_a_loss: bool = False
    """Whether the holder before this one vanished, and did not hand the work back."""


def new_holder() -> str:
    return f"{socket.gethostname()} {os.getpid()} {uuid4().hex[:8]}"


def is_held(path: str = "") -> Q:
    """Selects the rows whose lease is live. `path` leads to the leased row, as `run__` does from a cell."""
    return Q((f"{path}lease_until__gte", Now()))


def granted_to(holder: str) -> dict[str, Any]:
    """The fields that give a row's lease to that holder."""
    return {"lease_holder": holder, "lease_until": _in(LEASE_SECONDS)}


def take_over(run: Run, holder: str = "", *, only_if_free: bool = False, **more: Any) -> Lease:
    """From now on, any earlier driver of this run can write nothing. `more` is stored on its row."""
    board, row = Board.objects.filter(pk=run.id), Run.objects.filter(pk=run.id)
    holder = holder or new_holder()
    with transaction.atomic():
        board.update(epoch=F("epoch") + 1)
        was_held = row.filter(lease_until__isnull=False).exists()
        if not (row.exclude(is_held()) if only_if_free else row).update(**granted_to(holder), **more):
            raise Superseded
        return Lease(Run, run.id, holder, board.values_list("epoch", flat=True).get(), was_held)


def renew(leases: Iterable[Lease]) -> None:
    for rows in _rows_of(leases):
        rows.update(lease_until=_in(LEASE_SECONDS))


def release(leases: Iterable[Lease], **more: Any) -> None:
    """Hands the work back, so that nobody has to wait for the leases to lapse."""
    for rows in _rows_of(leases):
        rows.update(lease_holder="", lease_until=None, **more)


def _rows_of(leases: Iterable[Lease]) -> Iterator[QuerySet[Any]]:
    """Yields the rows that are still their holders', in as few queries as can be."""
    keys = defaultdict(list)
    for lease in leases:
        keys[lease.model, lease.holder].append(lease.pk)
    for (model, holder), pks in keys.items():
        yield model._default_manager.filter(pk__in=pks, lease_holder=holder)


def expire_dead_holders(rows: QuerySet[Any]) -> None:
    """Saves waiting for the leases of processes, on this machine, that are known to be gone."""
    on_this_machine = rows.filter(lease_holder__startswith=f"{socket.gethostname()} ")
    for holder in set(on_this_machine.values_list("lease_holder", flat=True)):
        if not psutil.pid_exists(int(holder.split()[-2])):
            rows.filter(lease_holder=holder).update(lease_until=_in(-1))


def shorten_impossible_leases(rows: QuerySet[Any]) -> None:
    """After the clock has jumped back, a dead holder's lease would last for as long as the jump."""
    too_long = rows.filter(lease_until__gt=_in(2 * LEASE_SECONDS))
    if too_long.exists():
        too_long.update(lease_until=_in(LEASE_SECONDS))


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
    # A scheduler reconnects after an outage.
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
