"""The debate that Swarmboard and Inspect AI both run. Standard library only, as the peer uses it too.

Each task is put to two arms of three members, for two rounds. The first round is blind. In the second, the
members of one arm read each other, and those of the other think again alone. The plurality is scored.
"""

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

TASKS = 500
MEMBERS = ("ann", "bob", "cy")
CALLS_A_TASK = 2 * len(MEMBERS) * 2
SERVER_SECONDS = 0.5
GOLD = "1"


def question(number: int) -> str:
    return f"A shop has {number + 1} apples and sells {number} of them. How many apples are left?"


@dataclass
class Clocks:
    seconds: float = 0
    cpu_seconds: float = 0
    """User and system time, of the child processes that ended."""


@contextmanager
def clocks() -> Iterator[Clocks]:
    found, started, cpu_before = Clocks(), time.perf_counter(), _cpu_of_children()
    yield found
    found.seconds, found.cpu_seconds = time.perf_counter() - started, _cpu_of_children() - cpu_before


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
