"""The rows of a file of tasks, with every column under its own name, in the layouts that benchmarks use."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from runs.formats.files import BadFile
from runs.formats.tables import Columns, NoHeader, columns_at, read_grid, read_records, read_table

type Record = tuple[str, Mapping[str, Any]]
"""A row's place in its file, and its cells."""

# BIG-Bench Hard has its tasks under "examples", beside a canary.
_WRAPPERS = ("examples", "data", "tasks", "questions", "rows")
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
_ROWS_TRIED = 50


def rows_in(path: Path, columns: Columns, *, by_number: bool) -> Iterator[Record]:
    """Reads a file, or each file in a folder. Columns that are given `by_number` need no header."""
    if not path.is_dir():
        yield from _rows_in_file(path, columns, by_number=by_number)
        return
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path).as_posix()
        if file.suffix.lower() in _SUFFIXES and file.is_file() and "/." not in f"/{name}":
            try:
                rows = _rows_in_file(file, columns, by_number=by_number)
                yield from ((f"{name}, {place}", {"file": name, **cells}) for place, cells in rows)
            except BadFile as error:
                raise BadFile(f"{name}: {error}") from None


def _rows_in_file(path: Path, columns: Columns, *, by_number: bool) -> Iterator[Record]:
    if (records := read_records(path)) is not None:
        return _unwrapped(records, columns)
    if by_number:
        return _under(read_grid(path), [f"column {number}" for number in range(1, 1001)])
    if header := _header_of_bare_choices(path, columns):
        return _under(_trimmed(read_grid(path)), header)
    # A title above the header could be a lone word such as "Question", so a fuller header is tried first.
    for required in (("goal", "id"), ("goal", "gold")):
        with suppress(NoHeader):
            return _under_header(path, columns, required)
    try:
        return _under_header(path, columns, ("goal",))
    except NoHeader as error:
        fix = 'Name the columns in the spec, as columns = {goal = "…"}, or by number if there is no header'
        raise NoHeader(f"{error}. {fix}") from None


def _under_header(path: Path, columns: Columns, required: tuple[str, ...]) -> Iterator[Record]:
    table = read_table(path, columns, required)
    rows = ((row.place, dict(zip(row.header, row.values, strict=False))) for row in table)
    return chain(list(islice(rows, 1)), rows)


def _unwrapped(records: Iterator[tuple[str, Any]], columns: Columns) -> Iterator[Record]:
    for place, record in records:
        is_wrapper = isinstance(record, dict) and "goal" not in columns_at(record, columns)
        lists = (record[name] for name in _WRAPPERS if is_wrapper and isinstance(record.get(name), list))
        inner = next(lists, None)
        items = [(place, record)] if inner is None else [(f"item {n}", v) for n, v in enumerate(inner, 1)]
        for item_place, item in items:
            if not isinstance(item, dict):
                raise BadFile(f'{item_place}: each task must be a JSON object, like {{"goal": …}}')
            yield item_place, item


def _header_of_bare_choices(path: Path, columns: Columns) -> list[str] | None:
    """MMLU's own files have no header. Each row is a question, its choices, and the right one's letter."""
    try:
        rows = [cells for _, cells in islice(_trimmed(read_grid(path)), _ROWS_TRIED)]
    except BadFile:
        return None
    width = len(rows[0]) if rows else 0
    letters = list(ascii_uppercase[: max(width - 2, 0)])
    if width < 4 or "goal" in columns_at(rows[0][:1], columns):
        return None
    if any(len(cells) != width or cells[-1].strip().upper() not in letters for cells in rows):
        return None
    return ["question", *letters, "answer"]


def _trimmed(grid: Iterator[tuple[str, list[str]]]) -> Iterator[tuple[str, list[str]]]:
    """Without the empty cells that a spreadsheet leaves at the end of each row."""
    for place, cells in grid:
        while not cells[-1].strip():
            cells.pop()
        yield place, cells


def _under(grid: Iterator[tuple[str, list[str]]], header: list[str]) -> Iterator[Record]:
    width = None
    for place, cells in grid:
        width = width or len(cells)
        if len(cells) != width:
            raise BadFile(f"{place}: {len(cells)} cells, where the first row has {width}")
        yield place, dict(zip(header, cells, strict=False))
