"""Takes charge of a run and drives it, in this thread."""

import logging
import time
from collections.abc import Callable
from threading import Event

from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from boards.chain import Record
from boards.models import Entry, Token
from boards.writer import Superseded, write
from runs.engine.driver import Driver
from runs.engine.leases import Lease, locks_expiring, take_over
from runs.engine.lifecycle import close_on
from runs.members.base import SetupError
from runs.models import Run

logger = logging.getLogger(__name__)

MOST_LOSSES = 5
OUTAGE_SECONDS = 600
"""How long a driver keeps its calls in flight while the database is away or full."""
RETRY_SECONDS = 0.5


def drive(
    run: Run,
    *,
    watcher: Callable[[Record], None] | None = None,
    stop: Event | None = None,
    seconds: float | None = None,
    only_if_free: bool = False,
) -> bool:
    """Whether the run closed. `watcher` is shown each committed entry.

    Raises `Superseded` if another driver takes over, or with `only_if_free` if a live one has the run.
    """
    with locks_expiring():
        lease = take_over(run, only_if_free=only_if_free)
        try:
            closed = _drive(run, lease, watcher, stop or Event(), seconds)
        except (Superseded, DatabaseError, InterfaceError):
            raise
        except SetupError as error:
            return _fail(run, lease, str(error))
        except Exception as error:
            # A fault of ours would only recur under the next driver, and the run would never end.
            logger.exception("The driver of run %s failed", run.id)
            return _fail(run, lease, f"The driver failed. {type(error).__name__}: {error}")
    if not closed:
        lease.release()
    return closed


def _drive(
    run: Run, lease: Lease, watcher: Callable[[Record], None] | None, stop: Event, seconds: float | None
) -> bool:
    if lease.follows_a_loss and run.declared.gives_turns:
        _record_loss(run, lease)
    slice_ends = None if seconds is None else time.monotonic() + seconds
    driver: Driver | None = None
    outage = _Outage(run, stop)
    try:
        while True:
            try:
                if outage.began:
                    lease.renew()
                    run.refresh_from_db()
                driver = _new_driver(run, lease, watcher, driver)
                return driver.drive(stop, slice_ends, lease.keep)
            except (OperationalError, InterfaceError) as error:
                outage.sit_out(error)
    finally:
        if driver:
            driver.jobs.cancel()


def _new_driver(
    run: Run, lease: Lease, watcher: Callable[[Record], None] | None, failed: Driver | None
) -> Driver:
    """A failed driver has folded entries that were rolled back, so it cannot go on itself."""
    path = run.declared.driver
    if path is None:
        raise SetupError(f"No driver is registered for the mode {run.mode}.")
    driver: Driver = import_string(path)(run, lease.epoch, watcher)
    if failed:
        driver.inherit(failed)
    return driver


class _Outage:
    def __init__(self, run: Run, stop: Event) -> None:
        self.run, self.stop = run, stop
        self.began = self.latest = 0.0

    def sit_out(self, error: Exception) -> None:
        """Returns when it is time to try again, and otherwise raises the error."""
        now = time.monotonic()
        if not self.began or now - self.latest > OUTAGE_SECONDS / 2:
            logger.warning("Run %s is waiting for the database: %s", self.run.id, error)
            self.began = now
        self.latest = now
        if connection.in_atomic_block or now - self.began > OUTAGE_SECONDS:
            raise error
        connection.close()
        if self.stop.wait(RETRY_SECONDS):
            raise error


def _record_loss(run: Run, lease: Lease) -> None:
    commands = [member.name for member in run.spec.members if member.declared.gets_token]
    progress = Entry.objects.filter(board_id=run.id, type__in=("resumed", "turn", "check", "post"))
    with write(run.id, epoch=lease.epoch) as board:
        run.refresh_from_db()
        if board.state.closed:
            return
        latest = list(progress.order_by("-seq").values_list("type", flat=True)[: MOST_LOSSES - 1])
        board.append("resumed")
        # A paused worker's programs run on, and must not post beside their replacements.
        Token.objects.filter(board_id=run.id, member__in=commands, revoked_at=None).update(revoked_at=Now())
        if latest.count("resumed") == MOST_LOSSES - 1:
            cause = "One of its members may be crashing them, or using up their memory."
            close_on(board, run, "error", error=f"{MOST_LOSSES} workers in a row died on this run. {cause}")


def _fail(run: Run, lease: Lease, error: str) -> bool:
    with write(run.id, epoch=lease.epoch) as board:
        run.refresh_from_db()
        if not board.state.closed:
            close_on(board, run, "error", error=error)
    return True
