"""Finds how many calls a model server can take at once, from how it answers them."""

import math
from dataclasses import dataclass

FIRST_LEVEL = 8
HIGHEST_LEVEL = 2048
HIGHEST_BLIND_LEVEL = 32
"""How far the level rises while a slow server has yet to answer anything."""

# A gain is what one answer adds to the level, so a gain of 1 doubles it in each round trip.
_FULL_GAIN = 1.0
_GAIN_IF_NEVER_TROUBLED = 3.0
_ANSWERS_TO_TRUST = 24
# Finding a full server's limit again costs two refusals, so this keeps them to one call in 25.
_GAIN_AFTER_REFUSALS = 1 / 64
_GAIN_AFTER_SLOWING = 1 / 8
_FEWEST_ANSWERS_FOR_MORE_GAIN = 32
_HARMLESS_SECONDS = 0.2
"""An answer this quick is never a sign of trouble: it may be our own process that is busy."""


@dataclass(frozen=True, slots=True)
class Departure:
    """A call as it was sent: which in order, and how many were then in flight, itself among them."""

    serial: int
    load: int


class Level:
    """Grows while the server keeps up, and falls when it refuses calls or makes them wait."""

    def __init__(self) -> None:
        self._value = float(FIRST_LEVEL)
        self._gain = _FULL_GAIN
        self._answers = self._answers_at_this_gain = 0
        self._sent = 0
        self._sent_at_last_cut = 0
        self._refused: set[int] = set()
        self._trend = _Trend()
        self.held_by: str | None = None
        """What last cut it, until it has recovered."""
        self._was_troubled = False

    @property
    def calls(self) -> int:
        return int(self._value)

    def depart(self, load: int) -> Departure:
        self._sent += 1
        return Departure(self._sent, load)

    def answered(self, departure: Departure, seconds: float, *, is_wanted: bool) -> None:
        """Takes in an answer. The level grows only if more `is_wanted`: otherwise nothing tests it."""
        if departure.serial > self._sent_at_last_cut:
            self._trend.add(departure.load, seconds, memory=max(64, 4 * self.calls))
            if seconds > _HARMLESS_SECONDS and self._trend.shows_a_queue():
                return self._cut(max(2, departure.load / 2), _GAIN_AFTER_SLOWING, "the server's speed")
            if is_wanted:
                self._grow()
        return None

    def refused(self, departure: Departure, in_flight: int, *, is_wanted: bool) -> None:
        """Takes in a failure. One alone may be chance, but a full server also refuses the call after it."""
        serial = departure.serial
        if serial - 1 in self._refused or serial + 1 in self._refused:
            # With no calls to take their places, some that it had accepted may have ended by now.
            accepted = in_flight if is_wanted else max(in_flight, departure.load - 1)
            self._cut(max(1, accepted), _GAIN_AFTER_REFUSALS, "the server's refusals")
        if len(self._refused) > HIGHEST_LEVEL:
            self._refused.clear()
        self._refused.add(serial)

    def grow_blindly(self) -> None:
        self._value = max(self._value, min(2 * self._value, HIGHEST_BLIND_LEVEL))

    def start_again(self) -> None:
        """After an outage, which says nothing of what the server can take when it is up."""
        self._value, self._gain, self.held_by = max(self._value, 2), _FULL_GAIN, None
        self._was_troubled, self._answers = False, 0

    def _grow(self) -> None:
        self._answers += 1
        is_roomy = not self._was_troubled and self._answers > _ANSWERS_TO_TRUST
        self._value = min(self._value + (_GAIN_IF_NEVER_TROUBLED if is_roomy else self._gain), HIGHEST_LEVEL)
        self._answers_at_this_gain += 1
        if self._answers_at_this_gain > max(_FEWEST_ANSWERS_FOR_MORE_GAIN, self._value):
            self._answers_at_this_gain = 0
            self._gain = min(2 * self._gain, _FULL_GAIN)
            if self._gain == _FULL_GAIN:
                self.held_by = None

    def _cut(self, to: float, gain: float, reason: str) -> None:
        self._value = min(self._value, to)
        self._gain, self._answers_at_this_gain = gain, 0
        self.held_by, self._was_troubled = reason, True
        self._sent_at_last_cut, self._trend = self._sent, _Trend()


class _Trend:
    """Fits a line to the logarithms of recent calls' times and loads.

    Its slope is 0 at a server that keeps up, and 1 where calls only wait for each other. Replies differ
    so much in length that no single slow one shows anything.
    """

    def __init__(self) -> None:
        self._count = self._mean_load = self._mean_time = 0.0
        self._load_spread = self._time_spread = self._joint_spread = 0.0

    def add(self, load: int, seconds: float, memory: int) -> None:
        log_load, log_time = math.log(load), math.log(max(seconds, 1e-3))
        kept = 1 - 1 / memory
        self._count = self._count * kept + 1
        load_step, time_step = log_load - self._mean_load, log_time - self._mean_time
        self._mean_load += load_step / self._count
        self._mean_time += time_step / self._count
        self._load_spread = self._load_spread * kept + load_step * (log_load - self._mean_load)
        self._time_spread = self._time_spread * kept + time_step * (log_time - self._mean_time)
        self._joint_spread = self._joint_spread * kept + load_step * (log_time - self._mean_time)

    def shows_a_queue(self) -> bool:
        """Whether the slope is over a half, and too steep to be chance."""
        freedom = self._count - 2
        # Over a narrow range of loads, a small change in the work would look like a steep slope.
        if freedom < 1 or self._load_spread / self._count < 0.03:
            return False
        slope = self._joint_spread / self._load_spread
        scatter = max(self._time_spread - slope * self._joint_spread, 0) / freedom
        standard_error = math.sqrt(scatter / self._load_spread)
        return slope > 0.5 and slope > (4 + 24 / freedom**2) * standard_error
