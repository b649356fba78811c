"""Which of the stylesheet's colour classes a member gets."""

from collections.abc import Sequence
from zlib import crc32

from boards.posts import is_member

COLOURS = 10


def series_colour(index: int) -> str:
    return f"m{index % COLOURS}"


def member_colour(name: str, roster: Sequence[str] = ()) -> str:
    """By place in the roster, so that neighbours differ; by name where there is none."""
    if not is_member(name):
        return "m-none"
    return series_colour(roster.index(name) if name in roster else crc32(name.encode()))
