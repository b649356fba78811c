"""Who works on which cell. A cell is leased, so that a dead process's run passes to another."""

import os
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from enum import Enum
from threading import Event, Thread
from uuid import uuid4

import psutil
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from runs.engine.lifecycle import creating_run
from runs.experiments.models import LEASE, Cell, Experiment
from runs.experiments.outcomes import Outcome
from runs.experiments.resources import endpoints_of
from runs.spec.server_config import load_operator

FEWEST_FAILURES_TO_STOP = 5


class NoCell(Enum):
    WAIT = "others hold the cells that are left, or a limit is reached"
    OVER = "no cell is running and none may start"


def claim(experiment: Experiment, holder: str) -> Cell | NoCell:
    """The next cell in the design's order, with its run. A dropped cell comes before any new one."""
    with transaction.atomic():
        state = _locked(experiment)
        if state is None:
            return NoCell.OVER
        now = timezone.now()
        running = list(Cell.objects.filter(status="running"))
        held = [cell for cell in running if cell.held_until and cell.held_until > now]
        own = [cell for cell in running if cell.experiment_id == experiment.id]
        dropped = [cell for cell in own if cell not in held and state.stop_reason != "error"]
        busy = sum(cell in held for cell in own)
        cell = dropped[0] if dropped else _next_waiting(state)
        if cell is None:
            return NoCell.WAIT if busy else NoCell.OVER
        spec = experiment.design.run_spec(cell.place, experiment.folder)
        cell.endpoints = endpoints_of(spec, load_operator())
        in_use = Counter(endpoint for other in held for endpoint in other.endpoints)
        if busy >= state.concurrency or any(in_use[name] >= state.endpoint_limit for name in cell.endpoints):
            return NoCell.WAIT
        if cell.run_id is None:
            owner, trusted = experiment.created_by, experiment.trusted
            with creating_run(spec, experiment.project, by=owner, trusted=trusted) as (cell.run, board):
                board.append("experiment", membership(experiment, cell))
        # A holder that hands a cell on clears its name; one that died could not.
        cell.interrupted |= bool(cell.holder)
        cell.status, cell.holder, cell.held_until = Cell.Status.RUNNING, holder, now + LEASE
        cell.save()
        return cell


def membership(experiment: Experiment, cell: Cell) -> dict[str, object]:
    """Ties each run's chain to the design's hash, before the run begins."""
    place = {
        name: value for name, value in experiment.design.describe(cell.place).items() if value is not None
    }
    return {"experiment": experiment.id, "design": experiment.design_hash, **place}


def _locked(experiment: Experiment) -> Experiment | None:
    """Locks every running experiment, since they share the endpoints' limits."""
    rows = Experiment.objects.select_for_update(no_key=True).filter(status="running").order_by("id")
    fields = ("stop_reason", "budget", "tokens", "concurrency", "endpoint_limit")
    return {row.id: row for row in rows.only(*fields)}.get(experiment.id)


def _next_waiting(state: Experiment) -> Cell | None:
    cell = None if state.stop_reason else state.cells.filter(status="waiting").first()
    if cell and state.budget is not None and tokens_spent(state) >= state.budget:
        halt(state, Experiment.StopReason.BUDGET)
        return None
    return cell


def tokens_spent(experiment: Experiment) -> int:
    running = experiment.cells.filter(status="running")
    live = running.aggregate(tokens=Sum(F("run__input_tokens") + F("run__output_tokens")))["tokens"]
    return experiment.tokens + int(live or 0)


def halt(experiment: Experiment, reason: str, error: str = "") -> None:
    """No further run starts. Those under way go on to their end, since cutting them short would bias them."""
    rows = Experiment.objects.filter(pk=experiment.pk, status="running")
    (rows if error else rows.filter(stop_reason="")).update(stop_reason=reason, error=error)


def still_held(cell: Cell) -> QuerySet[Cell]:
    return Cell.objects.filter(pk=cell.pk, status="running", holder=cell.holder)


def hand_on(cell: Cell, *, interrupted: bool) -> None:
    still_held(cell).update(holder="", held_until=None, interrupted=cell.interrupted or interrupted)


def finish(experiment: Experiment, cell: Cell, outcome: Outcome, head: str) -> None:
    row = Experiment.objects.filter(pk=experiment.pk)
    with transaction.atomic():
        # The experiment's lock comes first, as in `claim`, or the two could deadlock.
        streak = row.select_for_update(no_key=True).values_list("failures_in_a_row", flat=True).get()
        done = {"status": "finished", "holder": "", "held_until": None}
        if not still_held(cell).update(**done, head=head, grade=cell.grade, outcome_data=asdict(outcome)):
            return
        streak = streak + 1 if outcome.failed else 0
        row.update(
            finished=F("finished") + 1,
            tokens=F("tokens") + outcome.tokens,
            revision=F("revision") + 1,
            failures_in_a_row=streak,
            active_at=timezone.now(),
        )
        # With a server down, the whole design would otherwise be used up in seconds.
        if streak >= max(FEWEST_FAILURES_TO_STOP, 2 * len(experiment.design.arms)):
            halt(
                experiment,
                Experiment.StopReason.ERROR,
                f"{streak} runs in a row failed. Fix the cause, then resume.",
            )


@contextmanager
def holding(experiment: Experiment) -> Iterator[str]:
    """A holder's name, whose leases are renewed until the block ends."""
    holder, over = f"{socket.gethostname()} {os.getpid()} {uuid4().hex[:8]}", Event()

    def renew() -> None:
        while not over.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError):
                now = timezone.now()
                Cell.objects.filter(status="running", holder=holder).update(held_until=now + LEASE)
                Experiment.objects.filter(pk=experiment.pk).update(active_at=now)
            connection.close()

    Thread(target=renew, name="leases", daemon=True).start()
    try:
        yield holder
    finally:
        over.set()


def expire_dead_holders(experiment: Experiment) -> None:
    """Saves waiting for a lease whose process, on this machine, is known to be gone."""
    for cell in experiment.cells.filter(status="running", holder__startswith=f"{socket.gethostname()} "):
        if not psutil.pid_exists(int(cell.holder.split()[-2])):
            still_held(cell).update(held_until=None)
