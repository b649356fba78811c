"""One waiting driver looks at the boards of all the others, so many live runs cost one query at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Lock

from django.db import connection

from boards.models import Board
from runs.engine.jobs import Jobs

POLL_SECONDS = 0.05
DOZE_SECONDS = 0.25


@dataclass(eq=False, slots=True)
class Watch:
    board_id: str
    known: tuple[int, int]
    """The head's seq and the epoch, as the driver last saw them."""
    jobs: Jobs
    keep_lease: Callable[[], None]
    changed: bool = False


_watches: set[Watch] = set()
_on_duty = Lock()


def wait(watch: Watch, stop: Event, due: float) -> None:
    """Until a job ends, the board changes, `stop` is set or the monotonic clock reaches `due`."""
    watch.keep_lease()
    _watches.add(watch)
    looking, seconds = False, POLL_SECONDS
    try:
        while not watch.jobs.wait(min(seconds, max(0, due - time.monotonic()))):
            if watch.changed or stop.is_set() or time.monotonic() >= due:
                return
            if looking := looking or _on_duty.acquire(blocking=False):
                _look()
            elif seconds == DOZE_SECONDS:
                _give_up_connection()
            seconds = POLL_SECONDS if looking else DOZE_SECONDS
    finally:
        _watches.discard(watch)
        if looking:
            _on_duty.release()


def _look() -> None:
    watches = _watches.copy()
    boards = Board.objects.filter(pk__in=[watch.board_id for watch in watches])
    now = {id: (seq, epoch) for id, seq, epoch in boards.values_list("pk", "head_seq", "epoch")}
    for watch in watches:
        watch.keep_lease()
        if now.get(watch.board_id) != watch.known:
            watch.changed = True
            watch.jobs.interrupt()


def _give_up_connection() -> None:
    # PostgreSQL allows 100 by default, and a model can think for minutes.
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
