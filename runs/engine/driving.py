"""Takes charge of one run and drives it, in this thread."""

from collections.abc import Callable, Collection, Sequence
from threading import Event

from django.db.models.functions import Now

from boards.chain import Record
from runs.engine import leases
from runs.engine.run_work import RunWork
from runs.engine.scheduler import Scheduler
from runs.engine.servers import needs_of_run
from runs.engine.work import Room, Supply, Work
from runs.models import Run


def drive(
    run: Run,
    *,
    watcher: Callable[[Record], None] | None = None,
    stop: Event | None = None,
    only_if_free: bool = False,
) -> bool:
    """Returns whether the run closed, which it does unless `stop` is set. `watcher` is shown each entry.

    Raises `Superseded` if another driver takes over, or with `only_if_free` if a live one has the run.
    """
    # The run is queued as well, so that a worker carries it on if this process dies.
    lease = leases.take_over(run, only_if_free=only_if_free, queued_at=Now())
    work, scheduler = RunWork(run, lease, needs_of_run(run), watcher), Scheduler()
    scheduler.add(_OneRun(work))
    scheduler.run(stop or Event())
    if work.failure:
        raise work.failure
    if not run.closed:
        leases.release([lease], queued_at=None)
    return run.closed


class _OneRun(Supply):
    def __init__(self, work: RunWork) -> None:
        self._work = work

    def tend(self, ended: Sequence[Work], still_open: Collection[Work], room: Room) -> list[Work]:
        is_first_time, self.exhausted = not self.exhausted, True
        return [self._work] if is_first_time else []
