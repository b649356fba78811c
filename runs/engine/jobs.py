"""Runs members' coroutines on a background loop, so that the scheduler's thread does only database work."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Any

from runs.members.gates import PARTY
from runs.members.queuing import Stopwatch

_CLEAN_UP_SECONDS = 5
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_loop_guard = Lock()


@dataclass(eq=False, slots=True)
class Job:
    work: Callable[[], Awaitable[Any]]
    timeout: float | None
    result: Any = None
    error: BaseException | None = None
    """A `TimeoutError` if it ran out of time."""
    ms: int = 0
    """The time that it took, without `queued_ms`."""
    queued_ms: int = 0
    done: bool = False
    task: asyncio.Task[None] | None = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)


class Jobs:
    """One piece of work's calls in flight, by key, in the order that they were added."""

    def __init__(self) -> None:
        self.on_news: Callable[[], None] = lambda: None
        """Is called, on any thread, when jobs have ended."""
        self.party = ""
        self._jobs: dict[object, Job] = {}
        self._unlaunched: list[Job] = []
        self._discarded: list[Job] = []
        self._collected: dict[object, Job] = {}
        self._just_ended: list[Job] = []
        self._cleaning_up: Future[None] | None = None

    def __contains__(self, key: object) -> bool:
        return key in self._jobs

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, key: object, work: Callable[[], Awaitable[Any]], timeout: float | None) -> None:
        """It starts at `launch`, after the commit: a model is never called inside a transaction."""
        self._jobs[key] = job = Job(work, timeout)
        self._unlaunched.append(job)

    def discard(self, key: object) -> None:
        """Gives up a job. It is ended at `launch`, before any new one starts."""
        if job := self._jobs.pop(key, None):
            if job in self._unlaunched:
                self._unlaunched.remove(job)
            else:
                self._discarded.append(job)

    def discard_all(self) -> None:
        for key in list(self._jobs):
            self.discard(key)

    def launch(self) -> None:
        discarded, new = self._discarded, self._unlaunched
        self._collected, self._discarded, self._unlaunched = {}, [], []
        if discarded or (new and not self.is_quiet()):
            replacing = self._replace(self._cleaning_up, discarded, new)
            self._cleaning_up = asyncio.run_coroutine_threadsafe(replacing, _loop())
            self._cleaning_up.add_done_callback(lambda _: self.on_news())
        elif new:
            _loop().call_soon_threadsafe(self._start, new)

    def end_those_in_outages(self) -> list[tuple[object, Job]]:
        """Gives up the jobs that are waiting out a service's failure, and returns them as failed by it."""
        ended: list[tuple[object, Job]] = []
        for key, job in list(self._jobs.items()):
            if failure := job.stopwatch.outage():
                self.discard(key)
                ended.append((key, Job(job.work, job.timeout, error=failure, done=True)))
        return ended

    def has_news(self) -> bool:
        return any(job.done for job in self._jobs.values())

    def collect(self) -> list[tuple[object, Job]]:
        # Newest first, so that a job which ends during the scan cannot overtake an earlier one.
        keys = [key for key, job in reversed(self._jobs.items()) if job.done]
        self._collected = {key: self._jobs.pop(key) for key in reversed(keys)}
        return list(self._collected.items())

    def undo_step(self, *, uncollect: bool = True) -> None:
        """Forgets the jobs added since the last launch. With `uncollect`, results are collected again."""
        launched = {key: job for key, job in self._jobs.items() if job not in self._unlaunched}
        self._jobs = self._collected | launched if uncollect else launched
        self._collected, self._unlaunched = {}, []

    def inherit(self, other: "Jobs") -> None:
        """Takes over the jobs that `other` has launched."""
        self._jobs, self._discarded, self._cleaning_up = other._jobs, other._discarded, other._cleaning_up

    def cancel(self) -> None:
        """Begins to end every job. They have ended their child processes once `is_quiet`."""
        self.discard_all()
        self.launch()

    def is_quiet(self) -> bool:
        return self._cleaning_up is None or self._cleaning_up.done()

    def wait_until_quiet(self) -> None:
        if self._cleaning_up:
            self._cleaning_up.result()

    async def _replace(self, earlier: Future[None] | None, discarded: list[Job], new: list[Job]) -> None:
        if earlier:
            await asyncio.wrap_future(earlier)
        if tasks := [job.task for job in discarded if job.task and job.task.cancel()]:
            await asyncio.wait(tasks, timeout=_CLEAN_UP_SECONDS)
        self._start(new)

    def _start(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.task = asyncio.create_task(self._run(job))

    async def _run(self, job: Job) -> None:
        stopwatch = job.stopwatch
        PARTY.set(self.party)
        try:
            async with stopwatch.limited_to(job.timeout):
                job.result = await job.work()
        # A member's own `sys.exit()` would otherwise stop the loop that all runs share.
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            job.error = error
        job.ms = round(stopwatch.charged_seconds * 1000)
        job.queued_ms = round(stopwatch.queued_seconds * 1000)
        # Deferred, so that instant members which began together are recorded together, on every run.
        if not self._just_ended:
            asyncio.get_running_loop().call_soon(self._announce)
        self._just_ended.append(job)

    def _announce(self) -> None:
        for job in self._just_ended:
            job.done = True
        self._just_ended = []
        self.on_news()


def _loop() -> asyncio.AbstractEventLoop:
    # By process id, because a forked child does not inherit the thread.
    with _loop_guard:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            Thread(target=loop.run_forever, name="members", daemon=True).start()
        return _loops[os.getpid()]
