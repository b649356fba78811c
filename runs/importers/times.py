"""Times as people and programs write them. Only the gaps between them are used."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

from runs.formats.files import BadFile
from runs.importers.transcript import epoch_ms

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?!\d)")


def number_ms(number: float) -> int:
    """Seconds, unless that would be past the year 5000: then milliseconds, or a finer unit still."""
    for limit, per_ms in ((1e11, 0.001), (1e14, 1), (1e17, 1000)):
        if abs(number) < limit:
            return round(number / per_ms)
    return round(number / 1e6)


class TimeColumn:
    def __init__(self, whole_column: Callable[[], Iterable[str]]) -> None:
        self._whole_column = whole_column
        self._day_first: bool | None = None
        self._first = True

    def ms(self, cell: str, place: str) -> int | None:
        if not cell:
            return None
        first, self._first = self._first, False
        try:
            number = float(cell)
        except ValueError:
            return epoch_ms(self._moment(cell, place))
        if not math.isfinite(number) or (first and 36_000 < number < 60_000):
            raise _unreadable(cell, place)  # The range is a spreadsheet's count of days, unformatted.
        return number_ms(number)

    def _moment(self, cell: str, place: str) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
        from dateutil import parser

        day_first = bool(_DAY_AND_MONTH.search(cell)) and self._is_day_first(cell, place)
        try:
            # Without `tzinfos`, a zone's abbreviation means something else on each machine.
            found = parser.parse(cell[:80], default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=_offset)
            found.utcoffset()  # An offset of a day or more fails only when it is used.
            return found
        except (ValueError, OverflowError):
            raise _unreadable(cell, place) from None

    def _is_day_first(self, cell: str, place: str) -> bool:
        if self._day_first is None:
            dates = {
                (int(date[1]), int(date[2]))
                for value in self._whole_column()
                if (date := _DAY_AND_MONTH.search(value))
            }
            day_first, month_first = (any(date[side] > 12 for date in dates) for side in (0, 1))
            # Within a single day the gaps are the same either way.
            if day_first == month_first and len(dates) > 1:
                raise BadFile(f"{place}: {cell[:40]!r} could be day or month first; write it as 2025-03-14")
            self._day_first = day_first
        return self._day_first


def _offset(_name: str | None, offset: int | None) -> int:
    return offset or 0


def _unreadable(cell: str, place: str) -> BadFile:
    return BadFile(f"{place}: {cell[:40]!r} is not a time; write it as 2025-03-14 09:30:00, or in seconds")
