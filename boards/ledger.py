"""Adds entries to one board's chain, inside one transaction. `Writer` puts the board's rules on top."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from boards import entry_types, rows
from boards.chain import Record, Sealed, seal
from boards.state import BoardState
from boards.text import storable, storable_json

_MAX_PENDING = 2000


def unix_ms() -> int:
    return time.time_ns() // 1_000_000


class Ledger:
    def __init__(self, board_id: str, state: BoardState, unrecorded_refusals: int = 0) -> None:
        self.id = board_id
        self.state = state
        self.unrecorded_refusals = unrecorded_refusals
        self.follower: Callable[[Record], None] | None = None
        """Is shown each new entry at once."""
        self._pending: list[tuple[Sealed, Record]] = []
        self._stored = (state.head, unrecorded_refusals)

    @property
    def now(self) -> int:
        """Milliseconds since the board opened. It never runs back, whatever the wall clock does."""
        return max(self.state.at, unix_ms() - self.state.opened_ms)

    def append(
        self,
        type: str,
        data: Mapping[str, Any] | None = None,
        texts: Mapping[str, str] | None = None,
        *,
        at: int | None = None,
    ) -> Record:
        """Records evidence. Long free text belongs in `texts`; a string in `data` can be withheld too.

        It checks nothing. Write through the entry's type, unless the entry is a copy of another.
        """
        known = {name: value for name, value in (data or {}).items() if value is not None}
        kept = {name: storable(text) for name, text in (texts or {}).items()}
        return self._seal(type, storable_json(known), kept, at)

    def add(self, sealed: Sealed, record: Record) -> None:
        self.state.apply(record)
        self._pending.append((sealed, record))
        if self.follower:
            self.follower(record)
        if len(self._pending) >= _MAX_PENDING:
            self.flush()

    def flush(self) -> None:
        """Makes the entries so far readable within this transaction."""
        current = (self.state.head, self.unrecorded_refusals)
        if current != self._stored:
            rows.store(self.id, self._pending, self.state, self.unrecorded_refusals)
            self._pending, self._stored = [], current

    def _seal(self, type: str, data: dict[str, Any], texts: dict[str, str], at: int | None = None) -> Record:
        # A plain string, which the quick way of encoding asks for.
        type = str(type)
        at = self.now if at is None else max(at, self.state.at)
        if self.state.stand_ins and type != entry_types.WITHHELD:
            data = self.state.stand_ins.put_in(data)
        sealed = seal(self.state.head, type, at, data, texts, self.state.format)
        record = Record(self.state.head.seq + 1, type, at, data, texts, sealed.hash)
        self.add(sealed, record)
        return record
