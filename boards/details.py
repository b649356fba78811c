"""Finds, reads and replaces the details of an entry: the free strings inside its `data`.

A goal, a persona, a vote and a key's name are details. Every string is one unless it is listed here,
so that a new field can be withheld without anybody having thought of it.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

type Detail = str | dict[str, Any]
"""A string, or a whole table whose keys are free text themselves."""

# The database finds entries by members' names, and readers go by our own words, so neither is ever hidden.
_NAMES = "member to holder roster by rewritten_by speakers reads"
_OUR_WORDS = (
    "kind mode type code event action end_reason trigger finish_reason cause extractor field "
    "seating muted speaks topology order decide read protocol gaps"
)
_IDS = "board source experiment design seal hash digest harness_digest sha256"
_FIXED = frozenset(f"{_NAMES} {_OUR_WORDS} {_IDS}".split())
# Tables whose own `name` is a member's.
_SEATS = ("members", "seat")
_FIELD_NAME = re.compile(r"[A-Za-z_][A-Za-z_ .-]{0,39}\d{0,3}[a-z_]{0,9}")
# Its keys are answers, however much they may look like names of fields.
_FREE_TABLE = "arguments"
# Users name the fields of these tables, so a field called `code` or `type` there is as free as any other.
_USERS_TABLES = re.compile(r"/(?:task|tasks|extra_body|parameters|factors|levels|attributes)(?:/|$)")


def with_details(data: Mapping[str, Any], change: Callable[[str, Detail], Any]) -> dict[str, Any]:
    """A copy of `data` in which each detail is replaced by `change(path, detail)`."""
    return _changed_table(data, "", change, is_seat=False)


def details_in(data: Mapping[str, Any]) -> dict[str, Detail]:
    """Each detail by its path, such as `/spec/members/0/persona`."""
    found: dict[str, Detail] = {}
    with_details(data, found.setdefault)
    return found


def value_at(data: Any, path: str) -> Any:
    for step in path.split("/")[1:]:
        data = data[int(step)] if type(data) is list else data[step]
    return data


def put_at(data: Any, path: str, value: Any) -> None:
    """Replaces what is at the path, in place. Raises `LookupError` or `TypeError` if nothing is there."""
    outer_path, _, last = path.rpartition("/")
    outer = value_at(data, outer_path)
    place = int(last) if type(outer) is list else last
    if type(outer) is dict and place not in outer:
        raise KeyError(path)
    outer[place] = value


def field_of(path: str) -> str:
    """The name of the field that a path ends in: `options` for `/spec/vote/options/2`."""
    return next((step for step in reversed(path.split("/")) if not step.isdigit()), "")


def is_commonplace(value: str) -> bool:
    """Whether it is a short word or a short number, such as "rust" or "42", and so no secret in itself."""
    return len(value) <= 12 and not (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def _changed_table(
    table: Mapping[str, Any], path: str, change: Callable[[str, Detail], Any], *, is_seat: bool
) -> dict[str, Any]:
    changed = dict(table)
    for key, value in table.items():
        if type(value) in (str, dict, list) and value:
            # A replay's source is an id, but an imported run's is a table that describes its file.
            is_fixed = key in _FIXED and not (key == "source" and type(value) is dict)
            is_fixed = is_fixed or (is_seat and key == "name")
            if not is_fixed or (path and _USERS_TABLES.search(path)):
                changed[key] = _changed(value, key, f"{path}/{key}", change)
    return changed


def _changed(value: Any, key: str, path: str, change: Callable[[str, Detail], Any]) -> Any:
    if not value:
        return value
    if type(value) is str:
        return change(path, value)
    if type(value) is list:
        return [
            item if type(item) is int else _changed(item, key, f"{path}/{index}", change)
            for index, item in enumerate(value)
        ]
    if type(value) is not dict:
        return value
    if key == _FREE_TABLE or not all(map(_is_field_name, value)):
        return change(path, value)
    return _changed_table(value, path, change, is_seat=key in _SEATS)


@lru_cache(maxsize=4096)
def _is_field_name(key: str) -> bool:
    return _FIELD_NAME.fullmatch(key) is not None
