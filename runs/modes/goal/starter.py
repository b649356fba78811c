"""Chooses the one member that starts under `random-single`. Stored runs are audited against this."""

import hashlib
from collections.abc import Sequence


def choose_starter(roster: Sequence[str], seed: int) -> str:
    """SHA-256 of `swarmboard.starter.1:SEED`, as a big-endian number, modulo the roster's length.

    The `random` module does not promise the same choices in every version of Python.
    """
    digest = hashlib.sha256(f"swarmboard.starter.1:{seed}".encode()).digest()
    return roster[int.from_bytes(digest, "big") % len(roster)]
