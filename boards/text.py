"""Makes any text storable, the same way on every database, and fits values into messages."""

import re
from collections.abc import Sequence
from typing import Any

# PostgreSQL refuses NUL, and UTF-8 cannot hold a lone surrogate.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def storable_json(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {
            storable(key): item if type(item) is int else storable_json(item) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [item if type(item) is int else storable_json(item) for item in value]
    return value


def quoted(value: object, limit: int = 80) -> str:
    """Echoes a caller's value in a message, on one line and at a bounded length."""
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit else shown[:limit] + "…"


def listed(names: Sequence[str], limit: int = 50) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_a_list(parts: Sequence[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def excerpt(text: str, chars: int) -> str:
    """The first `chars` characters, followed by an ellipsis if there are more."""
    return text if len(text) <= chars else f"{text[:chars]}…"


def cut_to_fit(text: str, most: int) -> str:
    """The text in at most `most` characters, of which the last is an ellipsis if it had to be cut."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
