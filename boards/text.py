"""Makes any text storable, the same way on every database."""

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
