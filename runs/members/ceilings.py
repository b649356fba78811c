"""Keeps the calls to one server under the `rpm`, `tpm` and `max_connections` that their members give."""

import math
from collections import Counter
from dataclasses import dataclass

from runs.spec.members import ModelChoice

# Calls are spread evenly, as providers count by the second too. Some slack makes up for late timers,
# and the minute is longer by more than that.
_SLACK_SECONDS = 0.2
_MINUTE_SECONDS = 60.5
_LINGER_SECONDS = 60
"""A ceiling stays for this long after its last call, so that it holds between one round and the next."""


@dataclass(frozen=True, slots=True)
class Ceiling:
    rpm: float = math.inf
    tpm: float = math.inf
    max_connections: float = math.inf

    @classmethod
    def of(cls, choice: ModelChoice) -> "Ceiling":
        return cls(choice.rpm or math.inf, choice.tpm or math.inf, choice.max_connections or math.inf)


NO_CEILING = Ceiling()


@dataclass(frozen=True, slots=True)
class Share:
    """The part of a server's ceilings that this process may use."""

    fraction: float = 1.0
    places: int | None = None


class Ceilings:
    """The lowest ceilings that any caller gives hold for every call to the server."""

    def __init__(self) -> None:
        self.share = Share()
        self.lowest = NO_CEILING
        self._calls_under: Counter[Ceiling] = Counter()
        self._last_used: dict[Ceiling, float] = {}
        self._requests_owed = self._tokens_owed = self._paid_until = 0.0
        self._tokens_for_each_guessed = 1.0

    def enter(self, ceiling: Ceiling, now: float) -> None:
        if ceiling != NO_CEILING:
            self._calls_under[ceiling] += 1
            self._last_used[ceiling] = now
        if self._last_used:
            self._find_lowest(now)

    def leave(self, ceiling: Ceiling, now: float) -> None:
        if ceiling != NO_CEILING:
            self._calls_under[ceiling] -= 1
            self._last_used[ceiling] = now
        if self._last_used:
            self._find_lowest(now)

    @property
    def places(self) -> float:
        """How many calls may be in flight."""
        if self.lowest.max_connections == math.inf:
            return math.inf
        if self.share.places is not None:
            return min(self.share.places, self.lowest.max_connections)
        return math.floor(self.lowest.max_connections * self.share.fraction + 1e-9)

    def wait(self, now: float) -> tuple[float, str]:
        """Returns the seconds until the next call may be sent, and the ceiling that makes it wait."""
        elapsed, self._paid_until = now - self._paid_until, now
        self._requests_owed, for_requests = self._pay(self._requests_owed, self.lowest.rpm, elapsed)
        self._tokens_owed, for_tokens = self._pay(self._tokens_owed, self.lowest.tpm, elapsed)
        return max((for_requests, "rpm"), (for_tokens, "tpm"))

    def charge(self, guessed_tokens: int) -> float:
        """Counts a call that is being sent. Returns the tokens that it is expected to use."""
        expected = guessed_tokens * self._tokens_for_each_guessed
        self._requests_owed += 1
        self._tokens_owed += expected
        return expected

    def settle(self, guessed_tokens: int, expected: float, used: int) -> None:
        self._tokens_owed += used - expected
        if used:
            self._tokens_for_each_guessed += (used / guessed_tokens - self._tokens_for_each_guessed) / 4

    def _pay(self, owed: float, a_minute: float, elapsed: float) -> tuple[float, float]:
        """Returns what is still owed after that time, and the seconds that it will take to pay."""
        if a_minute == math.inf:
            return 0, 0
        a_second = a_minute * self.share.fraction / _MINUTE_SECONDS
        if not a_second:
            return owed, math.inf
        owed = max(owed - a_second * elapsed, -a_second * _SLACK_SECONDS)
        return owed, max(owed, 0) / a_second

    def _find_lowest(self, now: float) -> None:
        for ceiling, last_used in list(self._last_used.items()):
            if not self._calls_under[ceiling] and now - last_used > _LINGER_SECONDS:
                del self._last_used[ceiling], self._calls_under[ceiling]
        given = [NO_CEILING, *self._last_used]
        self.lowest = Ceiling(
            min(ceiling.rpm for ceiling in given),
            min(ceiling.tpm for ceiling in given),
            min(ceiling.max_connections for ceiling in given),
        )
