"""The conditions that end a run, as people write them: `agreed`, `after 45m`, `budget 400k`, `budget $2`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from runs.spec.money import parse_money

LONGEST_SECONDS = 366 * 24 * 3600
LARGEST_COUNT = 10**12

_SECONDS = {
    spelling: seconds
    for spellings, seconds in (
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for spelling in spellings.split()
}
_SPAN = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,9})?)\s*([a-z]+)\s*")
_COUNT = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([km]?)")
_MULTIPLES = {"": 1, "k": 1_000, "m": 1_000_000}


@dataclass(frozen=True, slots=True)
class Until:
    agreed: bool = False
    said: str | None = None
    check: str | None = None
    after: float | None = None
    idle: float | None = None
    count: int | None = None
    budget: int | None = None
    """In tokens."""
    dollars: float | None = None
    """A budget in money."""

    def lists(self, word: str) -> bool:
        return bool(getattr(self, word) or (word == "budget" and self.dollars))


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `10m` or `1h 30m`. A bare number is refused: it could mean any of them."""
    typed = text.strip().lower()
    spans = _SPAN.findall(typed)
    if not spans or _SPAN.sub("", typed) or any(unit not in _SECONDS for _, unit in spans):
        raise ValueError(f"{text!r} is not a length of time; write a number and a unit, as in 30s, 10m or 1h")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in spans)
    if not 0.001 <= seconds <= LONGEST_SECONDS:
        raise ValueError(f"{text!r} is out of range; give a time from 1ms to 366d")
    return seconds


def parse_count(text: str) -> int:
    """The number in `100`, `400k` or `1.5m`."""
    match = _COUNT.fullmatch(text.strip().lower().replace("_", ""))
    # Without a multiple, `1.000` is a thousand to many writers and one to the rest.
    if match and (match[2] or "." not in match[1]):
        count = Decimal(match[1]) * _MULTIPLES[match[2]]
        if count == int(count) and 0 < count <= LARGEST_COUNT:
            return int(count)
    raise ValueError(f"{text!r} is not a positive whole number; write it as in 100, 400k or 1.5m")


_ARGUMENTS: dict[str, tuple[Callable[[str], Any], str]] = {
    "said": (str, "said DONE"),
    "check": (str, "check pytest -q"),
    "after": (parse_duration, "after 45m"),
    "idle": (parse_duration, "idle 5m"),
    "count": (parse_count, "count 100"),
    "budget": (parse_count, "budget 400k"),
}


def parse_condition(text: str) -> tuple[str, Any]:
    word, argument = [*text.split(maxsplit=1), "", ""][:2]
    word = word.lower()
    if word == "agreed":
        if argument:
            raise ValueError(f"{text!r}: nothing follows 'agreed'; list each condition on its own")
        return word, True
    if word not in _ARGUMENTS:
        close = get_close_matches(word, ["agreed", *_ARGUMENTS], n=1)
        forms = ", ".join(example for _, example in _ARGUMENTS.values())
        fix = f"did you mean {close[0]!r}?" if close else f"use one of: agreed, {forms}"
        raise ValueError(f"{text!r} is not a condition; {fix}")
    parse, example = _ARGUMENTS[word]
    if not argument:
        raise ValueError(f"{word!r} needs a value, as in {example!r}")
    if word == "budget" and "$" in argument:
        return "dollars", parse_money(argument)
    return word, parse(argument.strip())


def parse_until(conditions: Iterable[str]) -> Until:
    """Exactly what is listed, with no mode's defaults."""
    found: dict[str, Any] = {}
    for condition in conditions:
        word, value = parse_condition(condition)
        if found.setdefault(word, value) != value:
            raise ValueError(
                f"{condition.split()[0].lower()!r} is listed twice, with different values; keep one"
            )
    return Until(**found)
