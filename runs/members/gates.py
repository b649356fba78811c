"""The gates of this process, one for each model server. Any thread may read a pace and set a share."""

import asyncio
from contextvars import ContextVar
from weakref import WeakKeyDictionary

from runs.members.ceilings import Share
from runs.members.endpoints import address_of, server_at
from runs.members.gate import Gate, Pace
from runs.spec.members import ModelChoice

__all__ = ["PARTY", "Pace", "gate_to", "paces", "server_of", "set_share"]

PARTY: ContextVar[str] = ContextVar("party", default="")
"""Whom the current call is made for: an experiment, a scan or a single run."""

_gates: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, Gate]] = WeakKeyDictionary()
_shares: dict[str, Share] = {}


def server_of(choice: ModelChoice) -> str:
    """Names the server of a model whose operator's name has been resolved."""
    return server_at(address_of(choice))


def gate_to(server: str) -> Gate:
    gates = _gates.setdefault(asyncio.get_running_loop(), {})
    if server not in gates:
        gates[server] = Gate()
        gates[server].ceilings.share = _shares.get(server, Share())
    return gates[server]


def paces() -> dict[str, Pace]:
    return {server: gate.pace() for server, gate in _all_gates()}


def set_share(server: str, fraction: float, places: int | None = None) -> None:
    """Keeps this process to a part of the server's ceilings. `places` is its part of `max_connections`."""
    _shares[server] = Share(fraction, places)
    for name, gate in _all_gates():
        if name == server:
            gate.ceilings.share = _shares[server]


def _all_gates() -> list[tuple[str, Gate]]:
    live = [gates for loop, gates in list(_gates.items()) if not loop.is_closed()]
    return [named for gates in live for named in list(gates.items())]
