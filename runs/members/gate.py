"""The gate to one model server. Every call in the process waits here for its place, and through outages."""

import asyncio
import math
import random
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from runs.members.base import Reply, ServiceError, TurnError
from runs.members.ceilings import NO_CEILING, Ceiling, Ceilings
from runs.members.levels import HIGHEST_LEVEL, Departure, Level
from runs.members.model_errors import PassingError
from runs.members.queuing import count_as_queued, queuing, seconds_left, tell_of_outages

FIRST_BACK_OFF_SECONDS = 0.1
LONGEST_BACK_OFF_SECONDS = 5.0
USUAL_PATIENCE_SECONDS = 600.0
"""How long an outage is waited out by a call that has no time limit."""

_TICK_SECONDS = 0.05
_SILENT_SECONDS = 2.0
"""While a server has answered nothing, the level doubles this often."""
_REMEMBERED_SECONDS = 900
_FAILURES_OF_A_BAD_REQUEST = 10
_TOGETHER_SECONDS = 0.5
"""Calls that are sent this close together may reach the server in any order."""


@dataclass(frozen=True, slots=True)
class Pace:
    limit: int
    """The calls that would be let fly now."""
    in_flight: int
    queued: int
    limited_by: str
    """What the queued calls wait for, in a few words. Empty if none wait."""


@dataclass(eq=False, slots=True)
class Request:
    model: str
    party: str
    """Parties take turns, so that one with many calls keeps no other waiting."""
    ceiling: Ceiling = NO_CEILING
    guessed_tokens: int = 1

    patience: float = field(default=0.0, init=False)
    joined_at: float = field(default=0.0, init=False)
    first_failed_at: float = field(default=math.inf, init=False)
    failures: int = field(default=0, init=False)
    place: "asyncio.Future[_Place]" = field(init=False)


@dataclass(frozen=True, slots=True)
class _Place:
    departure: Departure
    sent_at: float
    expected_tokens: float


@dataclass(slots=True)
class _Outage:
    """One model is failing. Its calls wait together, and now and then one is sent to see if it is back."""

    since: float
    error: PassingError
    was_total: bool
    """No call to any model of the server was in flight."""
    tries: int = 0
    next_try_at: float = 0.0


class Gate:
    def __init__(self) -> None:
        self.level, self.ceilings = Level(), Ceilings()
        self.in_flight = self.queued = self._backing_off = 0
        self._loop = asyncio.get_running_loop()
        self._lines: dict[tuple[str, str], deque[Request]] = {}
        """By party and model, in the order of their turns."""
        self._in_flight_to: Counter[str] = Counter()
        self._outages: dict[str, _Outage] = {}
        self._answers: deque[tuple[float, float]] = deque(maxlen=HIGHEST_LEVEL)
        """When the latest answered calls were sent, and when they ended."""
        self._answered_at: dict[str, float] = {}
        self._silent_since: float | None = self._loop.time()
        self._limited_by = ""
        self._timer: asyncio.TimerHandle | None = None

    @property
    def limit(self) -> int:
        return int(min(self.level.calls, self.ceilings.places))

    def pace(self) -> Pace:
        limited_by = self._limited_by if self.queued else ""
        if self._outages and self._backing_off:
            limited_by = self._outage_words()
        return Pace(self.limit, self.in_flight, self.queued, limited_by)

    def has_answered(self, model: str | None = None) -> bool:
        """Whether this model, or else any, has answered lately. It is then rightly set up."""
        answered_at = self._answered_at.get(model) if model else max(self._answered_at.values(), default=None)
        return answered_at is not None and self._loop.time() - answered_at < _REMEMBERED_SECONDS

    async def call(self, request: Request, send: Callable[[], Awaitable[Reply]]) -> Reply:
        """Sends the request when its turn comes, and again after each `PassingError`.

        Raises `ServiceError` once the trouble has lasted for as long as the job's time limit.
        """
        left = seconds_left()
        request.patience = USUAL_PATIENCE_SECONDS if left is None else left
        tell_of_outages(partial(self._outage_of, request))
        self.ceilings.enter(request.ceiling, self._loop.time())
        try:
            while True:
                place = await self._wait_for_a_place(request)
                try:
                    return await self._send(request, place, send)
                except PassingError as error:
                    await self._back_off(request, error)
        finally:
            self.ceilings.leave(request.ceiling, self._loop.time())

    async def _wait_for_a_place(self, request: Request) -> _Place:
        request.joined_at, request.place = self._loop.time(), self._loop.create_future()
        line = self._lines.setdefault((request.party, request.model), deque())
        # One that has been sent before has had its wait.
        (line.appendleft if request.failures else line.append)(request)
        self.queued += 1
        self._admit()
        if request.place.done():
            return request.place.result()
        try:
            with queuing():
                return await request.place
        except asyncio.CancelledError:
            if request.place.cancelled():
                self._leave_line(request)
            elif request.place.exception() is None:
                self._land(request)
                self._admit()
            raise

    async def _send(self, request: Request, place: _Place, send: Callable[[], Awaitable[Reply]]) -> Reply:
        watch = _QueueWatch(self._answers, place.sent_at)
        try:
            reply = await send()
        except BaseException as error:
            self._land(request)
            self._take_in_error(request, place, error)
            raise
        else:
            self._land(request)
            self._take_in_answer(request, place, reply)
            return reply
        finally:
            watch.stop()
            self._admit()

    async def _back_off(self, request: Request, error: PassingError) -> None:
        now = self._loop.time()
        request.first_failed_at = min(self._failing_since(request), now)
        left = request.first_failed_at + request.patience - now
        if left <= (error.retry_after or 0) or request.failures + 1 >= error.most_tries:
            raise _given_up(error) from None
        wait = error.retry_after or _back_off_seconds(request.failures)
        request.failures += 1
        self._backing_off += 1
        try:
            with queuing():
                await asyncio.sleep(min(wait, left))
        finally:
            self._backing_off -= 1

    def _failing_since(self, request: Request) -> float:
        """A request that is refused while others are answered is only queuing, unless it always is."""
        others_got_through = self._answered_at.get(request.model, -math.inf) > request.first_failed_at
        if others_got_through and request.failures < _FAILURES_OF_A_BAD_REQUEST:
            return math.inf
        return request.first_failed_at

    def _take_in_answer(self, request: Request, place: _Place, reply: Reply) -> None:
        now = self._loop.time()
        self._silent_since, self._answered_at[request.model] = None, now
        self._answers.append((place.sent_at, now))
        used = reply.input_tokens + reply.output_tokens
        self.ceilings.settle(request.guessed_tokens, place.expected_tokens, used)
        if (outage := self._outages.pop(request.model, None)) and outage.was_total:
            self.level.start_again()
        is_wanted = self.queued > 0 and 2 * (self.in_flight + 1) >= self.level.calls
        self.level.answered(place.departure, now - place.sent_at, is_wanted=is_wanted)

    def _take_in_error(self, request: Request, place: _Place, error: BaseException) -> None:
        if isinstance(error, PassingError):
            self.ceilings.settle(request.guessed_tokens, place.expected_tokens, used=0)
            self._take_in_failure(request, place, error)
        elif isinstance(error, TurnError):
            # The server is up, and has judged this request.
            self._outages.pop(request.model, None)
        elif (left := seconds_left()) is not None and left <= 0:
            silence = PassingError(f"{request.model} has stopped answering.", "no_reply")
            self._take_in_failure(request, place, silence)

    def _take_in_failure(self, request: Request, place: _Place, error: PassingError) -> None:
        model, now, self._silent_since = request.model, self._loop.time(), None
        if outage := self._outages.get(model):
            outage.error = error
        else:
            self.level.refused(place.departure, self.in_flight, is_wanted=self.queued > 0)
            if self._in_flight_to[model]:
                return
            outage = self._outages[model] = _Outage(now, error, was_total=not self.in_flight)
        # Nobody can wait for longer than the time limit, and the cause may be mended before then.
        asked_for = error.retry_after if (error.retry_after or 0) < request.patience else None
        outage.next_try_at = now + (asked_for or _back_off_seconds(outage.tries))

    def _land(self, request: Request) -> None:
        self.in_flight -= 1
        self._in_flight_to[request.model] -= 1

    def _admit(self) -> None:
        """Gives places to as many waiting calls as may be sent now."""
        now, wait = self._loop.time(), math.inf
        while self.queued:
            if self.in_flight >= self.limit:
                is_ceiling = self.ceilings.places <= self.level.calls
                self._limited_by = "max_connections" if is_ceiling else self.level.held_by or "speeding up"
                break
            pause, ceiling = self.ceilings.wait(now)
            if pause > 1e-6:
                wait, self._limited_by = pause, ceiling
                break
            request = self._next_in_turn(now)
            if request is None:
                self._limited_by = self._outage_words()
                break
            if not request.place.cancelled():
                self._give_place(request, now)
        if self.queued:
            self._look_again_at(now + min(wait, _TICK_SECONDS))

    def _next_in_turn(self, now: float) -> Request | None:
        for key, line in self._lines.items():
            if outage := self._outages.get(key[1]):
                if now < outage.next_try_at:
                    continue
                outage.tries += 1
                outage.next_try_at = now + _back_off_seconds(outage.tries)
            request = line.popleft()
            self.queued -= 1
            del self._lines[key]
            if line:
                self._lines[key] = line
            return request
        return None

    def _give_place(self, request: Request, now: float) -> None:
        self.in_flight += 1
        self._in_flight_to[request.model] += 1
        expected_tokens = self.ceilings.charge(request.guessed_tokens)
        request.place.set_result(_Place(self.level.depart(self.in_flight), now, expected_tokens))

    def _leave_line(self, request: Request) -> None:
        key = (request.party, request.model)
        if request in self._lines.get(key, ()):
            self._lines[key].remove(request)
            self.queued -= 1
            if not self._lines[key]:
                del self._lines[key]

    def _look_again_at(self, at: float) -> None:
        if self._timer and self._timer.when() <= at:
            return
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(at, self._tick)

    def _tick(self) -> None:
        now, self._timer = self._loop.time(), None
        if self._silent_since is not None and now - self._silent_since >= _SILENT_SECONDS:
            self._silent_since = now
            self.level.grow_blindly()
        if self._outages:
            self._turn_away_the_impatient(now)
        self._admit()

    def _turn_away_the_impatient(self, now: float) -> None:
        for (_, model), line in list(self._lines.items()):
            if outage := self._outages.get(model):
                for request in list(line):
                    waiting_since = max(request.joined_at, outage.since)
                    troubled_since = min(self._failing_since(request), waiting_since)
                    if now >= troubled_since + request.patience and not request.place.done():
                        self._leave_line(request)
                        request.place.set_exception(_given_up(outage.error))

    def _outage_of(self, request: Request) -> ServiceError | None:
        outage = self._outages.get(request.model)
        return _given_up(outage.error) if outage else None

    def _outage_words(self) -> str:
        causes = {outage.error.cause for outage in list(self._outages.values())}
        return "the server's rate limit" if causes == {"rate_limit"} else "an outage"


class _QueueWatch:
    """Saves a call from its time limit if it was only waiting, inside the server, for those sent before it.

    The first calls go out before anything shows that a server takes one at a time.
    """

    def __init__(self, answers: deque[tuple[float, float]], sent_at: float) -> None:
        self._answers, self._sent_at, self._waited_until = answers, sent_at, sent_at
        self._timer: asyncio.TimerHandle | None = None
        self._set_timer()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _set_timer(self) -> None:
        if (left := seconds_left()) is not None:
            self._timer = asyncio.get_running_loop().call_later(left - 0.01, self._look)

    def _look(self) -> None:
        ends_of_earlier = (end for sent, end in self._answers if sent <= self._sent_at + _TOGETHER_SECONDS)
        waited_until = max(ends_of_earlier, default=0)
        if waited_until > self._waited_until:
            count_as_queued(waited_until - self._waited_until)
            self._waited_until = waited_until
            self._set_timer()


def _back_off_seconds(tries: int) -> float:
    """Calls that failed together should not all come back together."""
    longest = min(FIRST_BACK_OFF_SECONDS * 2.0 ** min(tries, 20), LONGEST_BACK_OFF_SECONDS)
    return longest * random.uniform(0.7, 1)


def _given_up(error: PassingError) -> ServiceError:
    return ServiceError(str(error), error.cause)
