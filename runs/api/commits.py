"""Group commit: writes that arrive while a board is being written share its next transaction."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from copy import copy
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from django.db import Error as DatabaseError

from boards.writer import Writer, write
from runs.live import threads
from runs.models import Run

LARGEST_GROUP = 200

type Action[T] = Callable[[Run, Writer], T]
type Job = tuple[Action[Any], Future[Any]]


class CommitQueue:
    """The writes that wait for one board. Whoever gets to the front commits for all."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.jobs: deque[Job] = deque()
        self.front = Lock()
        self.serving: asyncio.Task[None] | None = None

    def join[T](self, action: Action[T]) -> Future[T]:
        result: Future[T] = Future()
        self.jobs.append((action, result))
        return result

    def serve(self, until: Future[Any] | None = None) -> None:
        with self.front:
            if until is None or not until.done():
                group = [self.jobs.popleft() for _ in range(min(len(self.jobs), LARGEST_GROUP))]
                self._commit([job for job in group if job[1].set_running_or_notify_cancel()])

    async def keep_serving(self) -> None:
        try:
            while self.jobs:
                await threads.writers.run(self.serve)
        finally:
            self.serving = None

    def _commit(self, group: list[Job]) -> None:
        if not group:
            return
        # A close changes the run in memory, even if it is then rolled back.
        run = copy(self.run)
        try:
            with write(run.id) as board:
                values = [action(run, board) for action, _ in group]
        except Exception as error:
            self._fail(group, error)
        else:
            for (_, result), value in zip(group, values, strict=True):
                result.set_result(value)

    def _fail(self, group: list[Job], error: Exception) -> None:
        # After a database error the commit may yet have happened, so nothing may be tried again.
        for job in group:
            if len(group) == 1 or isinstance(error, DatabaseError):
                job[1].set_exception(error)
            else:
                self._commit([job])


_lines: WeakValueDictionary[str, CommitQueue] = WeakValueDictionary()
_guard = Lock()


def commit[T](run: Run, action: Action[T]) -> T:
    """Runs the action under the board's lock, and returns once what it wrote is durable."""
    line = _line_for(run)
    result = line.join(action)
    while not result.done():
        line.serve(until=result)
    return result.result()


def commit_soon[T](run: Run, action: Action[T]) -> asyncio.Future[T]:
    """`commit`, from the event loop. Actions run in the order of these calls."""
    line = _line_for(run)
    result = asyncio.wrap_future(line.join(action))
    line.serving = line.serving or asyncio.create_task(line.keep_serving())
    return result


def _line_for(run: Run) -> CommitQueue:
    with _guard:
        line = _lines.get(run.id)
        if line is None:
            line = _lines[run.id] = CommitQueue(run)
        return line
