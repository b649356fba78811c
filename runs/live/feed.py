"""One board as this process follows it: read once and encoded once, however many are watching."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cached_property

from django.db import InterfaceError, OperationalError

from runs.live import threads
from runs.live.frames import Frame, View, viewer_frames
from runs.live.marks import Mark, mark_of
from runs.models import Run
from runs.spec.arrangement import takes_the_floor

KEPT_READS = 8
RETRY_SECONDS = 0.5
SHORTEST_REST_SECONDS = 0.005
LONGEST_REST_SECONDS = 0.1


class Feed:
    def __init__(self, run: Run, mark: Mark) -> None:
        self.run, self.mark = run, mark
        self.followers: Counter[View | None] = Counter()
        """By the frames that they share. Members and long polls share none."""
        self._reads: dict[tuple[View, int], asyncio.Future[list[Frame]]] = {}
        self._moved = asyncio.Event()
        self._stale = asyncio.Event()
        # The board may have moved between the reading of `mark` and now.
        self._stale.set()

    @property
    def will_look(self) -> bool:
        return self._stale.is_set()

    def wake(self) -> None:
        self._stale.set()

    def advance(self, mark: Mark) -> None:
        if mark > self.mark:
            # No frame outlives its mark, since the new entry may withhold one of its posts.
            self.mark, self._reads = mark, {}
            self._moved.set()
            self._moved = asyncio.Event()

    async def past(self, seen: Mark) -> None:
        while self.mark <= seen:
            await self._moved.wait()

    async def past_for_members(self, seen: Mark) -> None:
        if self._has_floor:
            # The floor can pass to a member with no new post, as when the turn before it fails.
            return await self.past(seen)
        while self.mark.for_members <= seen.for_members:
            await self._moved.wait()
        return None

    @cached_property
    def _has_floor(self) -> bool:
        return self.run.declared.has_design and takes_the_floor(self.run.spec)

    async def frames(self, view: View, after: int) -> list[Frame]:
        read = self._reads.get((view, after))
        if read is None:
            if len(self._reads) >= KEPT_READS:
                del self._reads[next(iter(self._reads))]
            read = self._reads[view, after] = asyncio.ensure_future(self._read(view, after, self.mark))
        return read.result() if read.done() else await asyncio.shield(read)

    async def follow(self) -> None:
        while True:
            await self._stale.wait()
            self._stale.clear()
            started = time.perf_counter()
            await patiently(self._refresh)
            await asyncio.sleep(0)  # The viewers send their frames here.
            # The more a round costs, the more posts share the next one.
            spent = time.perf_counter() - started
            await asyncio.sleep(min(max(spent, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS))

    async def _refresh(self) -> None:
        after, views = self.mark.post_count, [view for view in +self.followers if view]
        mark, frames = await threads.readers.run(self._look, self.mark, views)
        if mark > self.mark:
            self.advance(mark)
            for view, ready in frames.items():
                self._reads[view, after] = asyncio.get_running_loop().create_future()
                self._reads[view, after].set_result(ready)

    def _look(self, known: Mark, views: list[View]) -> tuple[Mark, dict[View, list[Frame]]]:
        mark = mark_of(self.run.id)
        if mark <= known:
            return mark, {}
        return mark, {view: viewer_frames(self.run, view, known.post_count, mark) for view in views}

    async def _read(self, view: View, after: int, mark: Mark) -> list[Frame]:
        return await patiently(lambda: threads.readers.run(viewer_frames, self.run, view, after, mark))


async def patiently[T](attempt: Callable[[], Awaitable[T]]) -> T:
    """Outlasts a restart of the database."""
    while True:
        try:
            return await attempt()
        except (OperationalError, InterfaceError):
            await asyncio.sleep(RETRY_SECONDS)
