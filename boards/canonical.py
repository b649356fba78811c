"""Canonical JSON (RFC 8785), which is what the chain hashes."""

from typing import Any

import orjson
import rfc8785

_SCALARS = frozenset((str, int, bool, type(None)))


def canonical(value: Any) -> bytes:
    if _is_plain(value):
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER)
    return rfc8785.dumps(value)


def _is_plain(value: Any) -> bool:
    """orjson is much quicker, and differs only in how it spells floats and sorts non-ASCII keys."""
    if type(value) is dict:
        if not "".join(value).isascii():
            return False
        value = value.values()
    elif type(value) is not list:
        return type(value) in _SCALARS
    for item in value:  # noqa: SIM110 - a generator would double the time, and every entry comes this way
        if type(item) not in _SCALARS and not _is_plain(item):
            return False
    return True
