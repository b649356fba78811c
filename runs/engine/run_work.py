"""One run, as a scheduler steps it: its workspace is made, and then its mode's driver takes each step."""

import asyncio
import logging
import time
from collections.abc import Callable

from django.db import DatabaseError, InterfaceError
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from boards import entry_types
from boards.chain import Record
from boards.models import Entry, Token
from boards.writer import Superseded, write
from runs.engine.driver import Driver
from runs.engine.leases import Lease
from runs.engine.lifecycle import close_on
from runs.engine.watched_workspace import WatchedWorkspace, watched_workspace
from runs.engine.work import Interruption, Needs, Work
from runs.engine.workspace import has_workspace, prepare_workspace
from runs.members.base import SetupError
from runs.models import Run, Status

logger = logging.getLogger(__name__)

MOST_LOSSES = 5


class RunWork(Work):
    lease: Lease

    def __init__(
        self, run: Run, lease: Lease, needs: Needs, watcher: Callable[[Record], None] | None = None
    ) -> None:
        """`watcher` is shown each committed entry."""
        super().__init__(needs, lease)
        self.run, self.watcher, self.party = run, watcher, run.id
        self.opened_at = time.monotonic()
        self._driver: Driver | None = None
        self._watched: WatchedWorkspace | None = None
        self._driver_is_stale = self._is_prepared = self._is_resting = False
        self._owes_loss = lease.follows_a_loss
        self._watcher_error: Exception | None = None

    def rest(self) -> None:
        """Ends the work, with the run still open, at the first moment when it has no call in flight."""
        if not self._is_resting:
            self._is_resting, self.due = True, 0

    def needs_preparing(self) -> bool:
        return has_workspace(self.run.spec) and not self.run.closed

    def prepare(self) -> None:
        """Runs on another thread, as it may copy many files, and so must not use the database."""
        if has_workspace(self.run.spec) and not self.run.closed:
            prepare_workspace(self.run.id, self.run.spec, resuming=self.run.status == Status.RUNNING)
            self._watched = watched_workspace(self.run)

    def new_driver(self) -> Driver:
        path = self.run.declared.driver
        if path is None:
            raise SetupError(f"No driver is registered for the mode {self.run.mode}.")
        driver: Driver = import_string(path)(self.run, self.lease.epoch, self.watcher)
        return driver

    def step(self) -> None:
        try:
            self._step()
        except (Superseded, Interruption, DatabaseError, InterfaceError):
            raise
        except SetupError as error:
            self._fail(str(error))
        except Exception as error:
            # A fault of ours would only recur under the next driver, and the run would never end.
            logger.exception("The driver of run %s failed", self.run.id)
            self._fail(f"The driver failed. {type(error).__name__}: {error}")

    def committed(self) -> None:
        self._owes_loss = False
        if self._driver and not (self.failure or self._driver_is_stale):
            try:
                self._driver.show()
            except Exception as error:
                self._watcher_error, self.due = error, 0

    def rolled_back(self) -> None:
        self._driver_is_stale = True

    def board_as_seen(self) -> tuple[str, int, int] | None:
        return (self.run.id, self._driver.transcript.seq, self.lease.epoch) if self._driver else None

    def calls_outstanding(self) -> int:
        return len(self.jobs) if self._driver else self.needs.calls

    def _step(self) -> None:
        if self._watcher_error:
            raise self._watcher_error
        if self._driver_is_stale:
            self.run.refresh_from_db()
        if self._owes_loss and self.run.declared.gives_turns:
            _record_loss(self.run, self.lease)
        if not self._finish_preparing():
            return
        if self._driver is None or self._driver_is_stale:
            self._replace_driver()
        assert self._driver is not None
        self._driver.step(resting=self._is_resting)
        self.due = self._driver.due
        self.over = self.run.closed or (self._is_resting and not self.jobs)

    def _finish_preparing(self) -> bool:
        """Returns whether the run is ready for its driver, and otherwise sees that a job is making it so."""
        if self._is_prepared or not self.needs_preparing():
            self._is_prepared = True
        elif not self.jobs:
            self.jobs.add("prepare", lambda: asyncio.to_thread(self.prepare), timeout=None)
        for _, job in () if self._is_prepared else self.jobs.collect():
            if job.error:
                raise job.error
            self._is_prepared = True
        return self._is_prepared

    def _replace_driver(self) -> None:
        """A driver whose step was rolled back has folded entries that are gone, so it cannot go on itself."""
        driver = self.new_driver()
        if self._driver:
            driver.inherit(self._driver)
        self._driver, self._driver_is_stale, self.jobs = driver, False, driver.jobs

    def _fail(self, error: str) -> None:
        self._driver_is_stale = True
        with write(self.run.id, epoch=self.lease.epoch) as board:
            self.run.refresh_from_db()
            if not board.state.closed:
                close_on(board, self.run, "error", error=error)
        self.over = True


def _record_loss(run: Run, lease: Lease) -> None:
    commands = [member.name for member in run.spec.members if member.declared.gets_token]
    progress = Entry.objects.filter(
        board_id=run.id, type__in=(entry_types.RESUMED, entry_types.TURN, entry_types.CHECK, entry_types.POST)
    )
    with write(run.id, epoch=lease.epoch) as board:
        run.refresh_from_db()
        if board.state.closed:
            return
        latest = list(progress.order_by("-seq").values_list("type", flat=True)[: MOST_LOSSES - 1])
        entry_types.RESUMED.write(board, {})
        # A paused worker's programs run on, and must not post beside their replacements.
        Token.objects.filter(board_id=run.id, member__in=commands, revoked_at=None).update(revoked_at=Now())
        if latest.count("resumed") == MOST_LOSSES - 1:
            cause = "One of its members may be crashing them, or using up their memory."
            close_on(board, run, "error", error=f"{MOST_LOSSES} workers in a row died on this run. {cause}")
