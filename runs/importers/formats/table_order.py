"""Puts a table's rows in the order in which they were said, however the file was sorted."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from tempfile import TemporaryDirectory
from typing import NamedTuple

from runs.formats.tables import Row


class RunKey(NamedTuple):
    sheet: str
    name: str
    question: str


@dataclass(frozen=True, slots=True)
class Placed:
    run: RunKey
    row: Row
    round: int | None
    ms: int | None
    number: int | None
    """Its id, if that is a number."""


@dataclass(slots=True)
class _Run:
    index: int
    round: int = 0
    ms: int = 0
    rises: bool = False
    falls: bool = False
    has_rows: bool = False
    is_numbered: bool = True

    def note(self, placed: Placed) -> None:
        """A row with no round or time keeps its place, by taking those of the row above."""
        before = self.round, self.ms
        self.round = self.round if placed.round is None else placed.round
        self.ms = self.ms if placed.ms is None else placed.ms
        if self.has_rows:
            self.rises |= (self.round, self.ms) > before
            self.falls |= (self.round, self.ms) < before
        self.has_rows = True
        self.is_numbered &= placed.number is not None or not placed.row["text"]

    @property
    def order(self) -> str:
        is_newest_first = self.falls and not self.rises
        return f"round, ms, {'number, ' * self.is_numbered}rowid{' DESC' * is_newest_first}"


def in_order(rows: Iterable[Placed]) -> Iterator[Placed]:
    """Each run's rows together, by round, then time, then id. They wait on disk, to keep memory flat."""
    runs: dict[RunKey, _Run] = {}
    indexes = count()
    with (
        TemporaryDirectory(prefix="swarmboard-") as folder,
        closing(sqlite3.connect(f"{folder}/rows.sqlite3")) as database,
    ):
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE;"
            "CREATE TABLE row (run, round, ms, number, body); CREATE INDEX row_run ON row (run);"
        )
        for placed in rows:
            if placed.run not in runs:
                # Rows above a run's first question belong with it.
                begun = runs.pop(placed.run._replace(question=""), None)
                runs[placed.run] = begun or _Run(next(indexes))
            run = runs[placed.run]
            run.note(placed)
            number = float("inf") if placed.number is None else placed.number
            values = run.index, run.round, float(run.ms), number, pickle.dumps(placed)
            database.execute("INSERT INTO row VALUES (?, ?, ?, ?, ?)", values)
        for key, run in sorted(runs.items(), key=lambda entry: entry[1].index):
            bodies = database.execute(
                f"SELECT body FROM row WHERE run = ? ORDER BY {run.order}", (run.index,)
            )
            yield from (replace(pickle.loads(body), run=key) for (body,) in bodies)
