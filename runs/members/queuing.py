"""Lets a call say that it is waiting for its place, so that the wait is not charged to its time limit."""

import asyncio
from collections.abc import AsyncIterator, Iterator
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
