"""Turns the name that a sender declares for an agent into one that a member may have."""

import zlib
from functools import lru_cache

from boards.names import MAX_NAME_CHARS, name_problem
from boards.text import storable

UNNAMED = "unnamed agent"


@lru_cache(maxsize=4096)
def member_name(declared: str) -> str:
    words = " ".join(storable(declared).split())
    name = "".join(character if character.isprintable() else "\ufffd" for character in words) or UNNAMED
    if len(name) > MAX_NAME_CHARS:
        name = f"{name[: MAX_NAME_CHARS - 9]}…{zlib.crc32(name.encode()):08x}"
    # What is still refused is reserved. An agent must not pass for the driver, or for a person.
    return f"agent {name}"[:MAX_NAME_CHARS].strip() if name_problem(name) else name
