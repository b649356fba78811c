"""Lets a call say that it is waiting for its place, so that the wait is not charged to its time limit."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

_running: ContextVar["Stopwatch | None"] = ContextVar("stopwatch", default=None)


class Stopwatch:
    """Times one job, and keeps apart the time that it spends queuing."""

    def __init__(self) -> None:
        self.charged_seconds = 0.0
        self.queued_seconds = 0.0
        self._timeout: asyncio.Timeout | None = None
        self._is_paused = False
        self.outage: Callable[[], Exception | None] = lambda: None
        """Returns the failure that the job is now waiting out, if any. Any thread may call it."""

    @asynccontextmanager
    async def limited_to(self, seconds: float | None) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the block has run for that long, not counting its queuing."""
        clock = asyncio.get_running_loop().time
        started = clock()
        token = _running.set(self)
        try:
            async with asyncio.timeout(seconds) as self._timeout:
                yield
        finally:
            self._timeout = None
            self.charged_seconds = clock() - started - self.queued_seconds
            _running.reset(token)

    def seconds_left(self) -> float | None:
        deadline = self._timeout.when() if self._timeout else None
        return None if deadline is None else deadline - asyncio.get_running_loop().time()

    def refund(self, seconds: float) -> None:
        timeout = self._timeout
        if timeout and not timeout.expired() and (deadline := timeout.when()) is not None:
            self.queued_seconds += seconds
            timeout.reschedule(deadline + seconds)

    @contextmanager
    def paused(self) -> Iterator[None]:
        timeout = self._timeout
        if timeout is None or timeout.expired() or self._is_paused:
            yield
            return
        clock = asyncio.get_running_loop().time
        began, deadline = clock(), timeout.when()
        timeout.reschedule(None)
        self._is_paused = True
        try:
            yield
        finally:
            waited = clock() - began
            self._is_paused = False
            self.queued_seconds += waited
            if self._timeout is timeout and deadline is not None:
                timeout.reschedule(deadline + waited)


@contextmanager
def queuing() -> Iterator[None]:
    """Stops the current job's clock until the block ends. Outside a job it does nothing."""
    if stopwatch := _running.get():
        with stopwatch.paused():
            yield
    else:
        yield


def current_stopwatch() -> Stopwatch | None:
    return _running.get()


def seconds_left() -> float | None:
    """Returns what is left of the current job's time limit, if it has one."""
    stopwatch = _running.get()
    return stopwatch.seconds_left() if stopwatch else None


def count_as_queued(seconds: float) -> None:
    """Gives the current job back time that turns out to have been spent in a queue."""
    if stopwatch := _running.get():
        stopwatch.refund(seconds)


def tell_of_outages(outage: Callable[[], Exception | None]) -> None:
    """Lets whoever ends the current job early ask whether it was waiting out a failure."""
    if stopwatch := _running.get():
        stopwatch.outage = outage
