"""Divides a model server's `rpm`, `tpm` and `max_connections` among the processes that call it.

A process takes only what the others have given up, so the parts never add up to more than the whole.
"""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cache

from django.db import transaction

from runs.engine import leases
from runs.engine.work import Work
from runs.members.gates import paces, set_share
from runs.models import ServerShare

LOOK_SECONDS = 0.25
TURN_SECONDS = 5
"""Connections that do not divide evenly go to each process in turn, for this long."""


class CeilingShares:
    def __init__(self) -> None:
        self._holder = _holder_of_process(os.getpid())
        self._renewed_at: dict[str, float] = {}
        self._look_at = 0.0

    def keep(self, works: Iterable[Work], *, has_new_work: bool) -> None:
        """Call it before new work's first step, and often."""
        is_due = time.monotonic() >= self._look_at
        if not (is_due or has_new_work):
            return
        ceilings = _ceilings_of(works)
        if is_due:
            self._look_at = time.monotonic() + LOOK_SECONDS
            self._give_up(self._renewed_at.keys() - ceilings.keys())
        for server, most_connections in ceilings.items():
            if is_due or server not in self._renewed_at:
                self._take_part(server, most_connections)

    def give_up_all(self) -> None:
        self._give_up(set(self._renewed_at))

    def _give_up(self, servers: set[str]) -> None:
        for server in servers:
            ServerShare.objects.filter(server=server, lease_holder=self._holder).delete()
            del self._renewed_at[server]
            set_share(server, 1.0)

    def _take_part(self, server: str, most_connections: int | None) -> None:
        shares, now = ServerShare.objects.filter(server=server), time.monotonic()
        if now - self._renewed_at.get(server, float("-inf")) > leases.LEASE_SECONDS / 4:
            # The row is stored before the others are locked, so that two newcomers cannot miss each other.
            shares.exclude(leases.is_held()).delete()
            shares.update_or_create(
                server=server, lease_holder=self._holder, defaults=leases.granted_to(self._holder)
            )
            self._renewed_at[server] = now
        with transaction.atomic():
            everybody = list(shares.select_for_update().order_by("pk"))
            own = next((share for share in everybody if share.lease_holder == self._holder), None)
            fraction, places = _due_to(own, everybody, most_connections) if own else (0.0, 0)
            if own:
                _publish(own, fraction, places)
            else:
                self._renewed_at[server] = float("-inf")
        set_share(server, fraction, places)


def _due_to(
    own: ServerShare, everybody: list[ServerShare], most_connections: int | None
) -> tuple[float, int | None]:
    others = [share for share in everybody if share is not own]
    fraction = max(0.0, min(1 / len(everybody), 1 - sum(share.fraction for share in others)))
    if most_connections is None:
        return fraction, None
    each, left_over = divmod(most_connections, len(everybody))
    rank = (everybody.index(own) + int(time.time() / TURN_SECONDS)) % len(everybody)
    free = most_connections - sum(share.places for share in others)
    return fraction, max(0, min(each + (rank < left_over), free))


def _publish(own: ServerShare, fraction: float, places: int | None) -> None:
    """A smaller part holds at once, and a larger one after the commit. Calls in flight keep their places."""
    set_share(own.server, min(fraction, own.fraction), None if places is None else min(places, own.places))
    pace = paces().get(own.server)
    in_use = 0 if places is None else max(places, pace.in_flight if pace else 0)
    if (own.fraction, own.places) != (fraction, in_use):
        own.fraction, own.places = fraction, in_use
        own.save(update_fields=["fraction", "places"])


def _ceilings_of(works: Iterable[Work]) -> Mapping[str, int | None]:
    """For each server that has any ceiling, its lowest `max_connections`."""
    lowest: dict[str, int | None] = {}
    for server, most in {ceiling for work in works for ceiling in work.needs.ceilings}:
        lowest[server] = min(filter(None, (most, lowest.get(server))), default=None)
    return lowest


@cache
def _holder_of_process(pid: int) -> str:
    """A process has one gate to each server, however many schedulers it runs."""
    return leases.new_holder()
