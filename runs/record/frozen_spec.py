"""A spec as a chain entry. A script's replies go in as free texts, so that they can be withheld."""

from collections.abc import Callable, Mapping
from typing import Any

from boards import entry_types
from boards.chain import Record
from boards.posts import WITHHELD

SPEC_SEQ = 2
"""A run's spec follows its board's opening entry."""


def spec_entry(spec: Mapping[str, Any]) -> tuple[entry_types.Spec, dict[str, str]]:
    """The entry's data, in which each reply is the name of its text, and its texts."""
    texts: dict[str, str] = {}

    def name_of(reply: str) -> str:
        name = f"script line {len(texts) + 1}"
        texts[name] = reply
        return name

    return {"spec": _with_replies(spec, name_of)}, texts


def spec_of(entry: Record) -> dict[str, Any]:
    return _with_replies(entry.data["spec"], lambda name: entry.texts.get(name, name))


def without_scripts(spec: Mapping[str, Any]) -> dict[str, Any]:
    return _with_replies(spec, lambda reply: WITHHELD)


def _with_replies(spec: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    members = [
        {**member, "replies": list(map(change, member["replies"]))} if "replies" in member else member
        for member in spec.get("members", ())
    ]
    return {**spec, "members": members} if members else dict(spec)
