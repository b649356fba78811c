"""Reads the JSON that clients send, over any interface, refusing what would cost too much to hold."""

import json
import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NoReturn

MAX_BODY_BYTES = 4 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 100_000

# The closing quote is optional, or a string that never ends would be scanned again from each escape.
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_BRACKET = re.compile(rb"[][{}]")


class JsonError(ValueError):
    pass


def read_json(body: bytes, decimals: Callable[[str], float] = float) -> Any:
    if len(body) > MAX_VALUES or body.count(b"[") + body.count(b"{") > MAX_DEPTH:
        _check_shape(_STRING.sub(b"", body))
    try:
        # Not orjson, which refuses the lone surrogates that models write and the board replaces.
        return _decoder(decimals).decode(body.decode("utf-8-sig"))
    except ValueError as error:
        raise JsonError(f"This is not JSON in UTF-8: {error}.") from None


def _check_shape(skeleton: bytes) -> None:
    if sum(map(skeleton.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise JsonError(f"The JSON holds more than {MAX_VALUES:,} values. Send it in parts.")
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in _BRACKET.findall(skeleton))
    if max(depths, default=0) > MAX_DEPTH:
        raise JsonError(f"The JSON is nested more than {MAX_DEPTH} deep.")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


@cache
def _decoder(decimals: Callable[[str], float]) -> json.JSONDecoder:
    return json.JSONDecoder(parse_float=decimals, parse_constant=_refuse_constant)
