"""Runs members' coroutines on a background loop, so that the driver's thread does only database work."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import Any

_CLEAN_UP_SECONDS = 5
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_loop_guard = Lock()


@dataclass(eq=False, slots=True)
class Job:
    work: Callable[[], Awaitable[Any]]
    timeout: float
    result: Any = None
    error: BaseException | None = None
    """A `TimeoutError` if it ran out of time."""
    ms: int = 0
    done: Event = field(default_factory=Event)
    task: asyncio.Task[None] | None = None


class Jobs:
    """A driver's work in flight, by key, in the order that it was added."""

    def __init__(self) -> None:
        self._jobs: dict[object, Job] = {}
        self._unlaunched: list[Job] = []
        self._discarded: list[Job] = []
        self._collected: dict[object, Job] = {}
        self._finished = Event()

    def __contains__(self, key: object) -> bool:
        return key in self._jobs

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, key: object, work: Callable[[], Awaitable[Any]], timeout: float) -> None:
        """It starts at `launch`, after the commit: a model is never called inside a transaction."""
        self._jobs[key] = job = Job(work, timeout)
        self._unlaunched.append(job)

    def discard(self, key: object) -> None:
        """Gives up a job that an earlier step added. It is ended at `launch`, before any new one starts."""
        if key in self._jobs:
            self._discarded.append(self._jobs.pop(key))

    def launch(self) -> None:
        self._collected = {}
        self._end_discarded()
        if jobs := self._unlaunched:
            self._unlaunched = []
            _loop().call_soon_threadsafe(self._start, jobs)

    def wait(self, seconds: float) -> bool:
        """Whether any job has finished."""
        self._finished.wait(seconds)
        self._finished.clear()
        return any(job.done.is_set() for job in self._jobs.values())

    def collect(self) -> list[tuple[object, Job]]:
        # Newest first, so that a job which ends during the scan cannot overtake an earlier one.
        keys = [key for key, job in reversed(self._jobs.items()) if job.done.is_set()]
        self._collected = {key: self._jobs.pop(key) for key in reversed(keys)}
        return list(self._collected.items())

    def interrupt(self) -> None:
        """Ends a `wait` early, from any thread."""
        self._finished.set()

    def inherit(self, other: "Jobs", *, collected_too: bool) -> None:
        """Takes the jobs that `other` had launched. `collected_too` if their results were never stored."""
        launched = {key: job for key, job in other._jobs.items() if job not in other._unlaunched}
        self._jobs = other._collected | launched if collected_too else launched
        self._discarded, self._finished = other._discarded, other._finished
        self.interrupt()

    def cancel(self) -> None:
        """Returns once the jobs have ended their child processes."""
        self._discarded += self._jobs.values()
        self._jobs, self._unlaunched = {}, []
        self._end_discarded()

    def _end_discarded(self) -> None:
        if jobs := self._discarded:
            self._discarded = []
            asyncio.run_coroutine_threadsafe(_cancel(jobs), _loop()).result()

    def _start(self, jobs: list[Job]) -> None:
        for job in jobs:
            job.task = asyncio.create_task(self._run(job))

    async def _run(self, job: Job) -> None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(job.timeout):
                job.result = await job.work()
        # A member's own `sys.exit()` would otherwise stop the loop that all runs share.
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            job.error = error
        job.ms = round((time.monotonic() - started) * 1000)
        job.done.set()
        # Deferred, so that instant members which began together are recorded together, on every run.
        asyncio.get_running_loop().call_soon(self._finished.set)


async def _cancel(jobs: list[Job]) -> None:
    tasks = [job.task for job in jobs if job.task and job.task.cancel()]
    if tasks:
        await asyncio.wait(tasks, timeout=_CLEAN_UP_SECONDS)


def _loop() -> asyncio.AbstractEventLoop:
    # By process id, because a forked child does not inherit the thread.
    with _loop_guard:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            Thread(target=loop.run_forever, name="members", daemon=True).start()
        return _loops[os.getpid()]
