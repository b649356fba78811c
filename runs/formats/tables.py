"""Reads tables as people save them: CSV, TSV, xlsx, JSON Lines and Parquet."""

import csv
import datetime
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from runs.formats.files import (
    MAX_DOCUMENT,
    BadFile,
    is_zip,
    json_documents,
    json_records,
    lines_of,
    open_text,
    open_zip,
    read_member,
    starts_as_json,
)
from runs.formats.parquet import is_parquet, parquet_records
from runs.formats.typed_float import TypedFloat

type Columns = Mapping[str, Sequence[str]]
"""Each wanted column, with the other names it goes by, the likeliest first."""

type _Grid = Iterator[tuple[str, list[str]]]

HEADER_WITHIN = 30
MAX_SHEET_CELLS = 20_000_000
SEPARATORS = ",\t;|"


class _Number(str):
    """A number in JSON, as it was typed."""


_NUMBERS_AS_TYPED = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)
_CELL_ADDRESS = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)""")

csv.field_size_limit(MAX_DOCUMENT)


class NoHeader(BadFile):
    """No row names the required columns."""


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` has every wanted column, as typed and trimmed; `others` has the rest that are not empty."""

    place: str
    cells: dict[str, str]
    others: dict[str, str]
    sheet: str = ""
    """Its sheet's name, in a workbook that has several."""
    header: Sequence[str] = ()
    values: Sequence[str] = ()
    """With `header`, every cell under its own column's name."""

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first header that has the required columns. Raises BadFile."""
    if is_zip(path):
        return _workbook_rows(path, columns, required)
    if (records := read_records(path)) is not None:
        return _record_rows(records, columns, required)
    return _separated_rows(path, columns, required)


def read_records(path: Path) -> Iterator[tuple[str, Any]] | None:
    """Each record of a JSON or Parquet file, with its place. None for a file that is a grid of cells."""
    if is_parquet(path):
        return parquet_records(path)
    if not is_zip(path) and starts_as_json(path):
        return json_records(json_documents(path, _NUMBERS_AS_TYPED))
    return None


def read_grid(path: Path) -> _Grid:
    """Every row of a CSV file or a workbook that has no header."""
    if is_zip(path):
        yield from (row for _, grid in _sheets(path) for row in grid)
        return
    with open_text(path) as stream:
        top = list(islice(lines_of(stream), HEADER_WITHIN))
        stream.seek(0)
        yield from _separated_grid(stream, max(SEPARATORS, key=partial(_cells_in_every_row, top)))


def _cells_in_every_row(top: list[str], separator: str) -> int:
    rows = [row for row in csv.reader(top, delimiter=separator, skipinitialspace=True) if any(row)]
    # The last may be cut short in the middle of a cell.
    return min(map(len, rows[:-1] or rows), default=0)


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def columns_at(header: Iterable[str], columns: Columns) -> dict[str, int]:
    """Where a header has each wanted column, under any of its names."""
    names = [_plain(name) for name in header]
    found = {}
    for column, aliases in columns.items():
        spelling = next((plain for name in (column, *aliases) if (plain := _plain(name)) in names), None)
        if spelling is not None:
            found[column] = names.index(spelling)
    return found


def _row(place: str, header: Sequence[str], values: list[str], at: dict[str, int], columns: Columns) -> Row:
    cells = {column: values[at[column]].strip() if column in at else "" for column in columns}
    taken = at.values()
    others = {
        header[index]: value.strip()
        for index, value in enumerate(values[: len(header)])
        if index not in taken and value.strip()
    }
    return Row(place, cells, others, header=header, values=values)


def _is_header(values: Sequence[str], columns: Columns, required: Sequence[str]) -> bool:
    return set(required) <= columns_at(values, columns).keys()


def _no_header(columns: Columns, required: Sequence[str], seen: Iterable[str]) -> NoHeader:
    wanted = " and ".join(
        repr(name) + (f" (or {', '.join(columns[name][:4])})" if columns[name] else "") for name in required
    )
    names = ", ".join(repr(name.strip()[:30]) for name in islice(filter(str.strip, seen), 12))
    return NoHeader(f"no header names the columns {wanted}; found {names or 'an empty file'}")


def _rows_under_header(grid: _Grid, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    widest: list[str] = []
    for place, values in islice(grid, HEADER_WITHIN):
        if _is_header(values, columns, required):
            return _body(grid, _column_names(place, values), columns)
        widest = max(widest, [value for value in values if value.strip()], key=len)
    raise _no_header(columns, required, widest)


def _column_names(place: str, values: list[str]) -> list[str]:
    names = [value.strip() or f"column {number}" for number, value in enumerate(values, 1)]
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise BadFile(f"{place}: two columns are named {name!r}; rename one")
        seen.add(name.casefold())
    return names


def _body(grid: _Grid, header: list[str], columns: Columns) -> Iterator[Row]:
    at = columns_at(header, columns)
    for place, values in grid:
        if any(value.strip() for value in values[len(header) :]):
            raise BadFile(
                f"{place}: {len(values)} cells under a header of {len(header)}; "
                "put quotes around text that holds the separator"
            )
        # Files joined end to end repeat their header.
        if values != header:
            yield _row(place, header, values + [""] * (len(header) - len(values)), at, columns)


def _separated_rows(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    with open_text(path) as stream:
        top = [line[:10_000] for line in islice(filter(str.strip, lines_of(stream)), HEADER_WITHIN)]
        stream.seek(0)
        separator = _separator(top, columns, required)
        grid = _separated_grid(stream, separator or max(SEPARATORS, key="".join(top[:1]).count))
        try:
            rows = _rows_under_header(grid, columns, required)
        except BadFile as error:
            if separator or isinstance(error, NoHeader):
                raise
            # With no header in sight, the file is no table, and its quotes are not to blame.
            raise _no_header(columns, required, top[:1]) from None
        yield from rows


def _separator(top: list[str], columns: Columns, required: Sequence[str]) -> str | None:
    """The one that makes a header of some line; counting characters is misled by prose."""
    for line in top:
        for separator in SEPARATORS:
            values = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if _is_header(values, columns, required):
                return separator
    return None


def _separated_grid(stream: IO[str], separator: str) -> _Grid:
    last_line = ""

    def lines() -> Iterator[str]:
        nonlocal last_line
        for line in lines_of(stream):
            last_line = line
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    start, widths = 1, [0, 0]
    try:
        for values in reader:
            if any(value.strip() for value in values) and not _is_code_fence(values):
                if len(values) < widths[0] == widths[1] and not last_line.endswith(("\n", "\r")):
                    raise BadFile(f"line {start}: the last row stops short, so the file seems to be cut off")
                widths = [widths[1], len(values)]
                yield f"line {start}", values
            start = reader.line_num + 1
    except csv.Error as error:
        if "end of data" in str(error):
            raise BadFile(f"line {start}: a quote is never closed; the file may be cut off") from None
        raise BadFile(f'line {start}: text follows a closing quote; write a quote in a cell as ""') from None


def _is_code_fence(values: list[str]) -> bool:
    return len(values) == 1 and values[0].startswith("```")


def _record_rows(
    records: Iterable[tuple[str, Any]], columns: Columns, required: Sequence[str]
) -> Iterator[Row]:
    first = True
    for place, item in records:
        if not isinstance(item, dict):
            problem = NoHeader if first else BadFile
            raise problem(f"{place}: each row must be a JSON object, like {{{required[0]!r}: …}}")
        header = list(item)
        if first and not _is_header(header, columns, required):
            raise _no_header(columns, required, header)
        first = False
        values = [cell_text(value) for value in item.values()]
        yield _row(place, header, values, columns_at(header, columns), columns)


def cell_text(value: Any) -> str:
    """A record's value as a cell. pandas saves an empty one as NaN."""
    if value is None or (is_number(value) and str(value).lower() == "nan"):
        return ""
    if isinstance(value, TypedFloat):
        return value.typed
    if isinstance(value, str | Decimal | datetime.date):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def is_number(value: Any) -> bool:
    return isinstance(value, _Number | int | float) and not isinstance(value, bool)


def _workbook_rows(path: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """The rows of every visible sheet that has the header."""
    missing, has_a_header = [], False
    for name, grid in _sheets(path):
        try:
            rows = _rows_under_header(grid, columns, required)
        except NoHeader as error:
            missing.append(error)
            continue
        has_a_header = True
        yield from (replace(row, sheet=name) for row in rows)
    if not has_a_header:
        raise missing[0] if missing else _no_header(columns, required, [])


def _sheets(path: Path) -> Iterator[tuple[str, _Grid]]:
    """Each visible sheet, with its name if there are several."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _refuse_vast_sheets(path)
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            for name in names:
                grid = _sheet_grid(book.get_sheet_by_name(name, load_merged_cells=True))
                yield name if len(names) > 1 else "", iter(list(grid))
    except CalamineError as error:
        raise BadFile(f"not a readable xlsx workbook ({error})") from None


def _refuse_vast_sheets(path: Path) -> None:
    """The reader allocates the whole rectangle, so one stray cell in a far corner would exhaust memory."""
    with open_zip(path) as archive:
        for name in archive.namelist():
            height = width = 0
            for address in _CELL_ADDRESS.finditer(read_member(archive, name)):
                height = max(height, int(address[2][:12]))
                width = max(width, _column_number(address[1][:6]))
            if height * width > MAX_SHEET_CELLS:
                raise BadFile(
                    f"a sheet spans {height:,} rows by {width:,} columns; the limit is {MAX_SHEET_CELLS:,} "
                    "cells. Delete stray cells, or save it as CSV"
                )


@lru_cache(maxsize=1024)
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _sheet_grid(sheet: Any) -> _Grid:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A cell merged down a column shows its value on every row, but stores it on the first alone.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    for number, row in enumerate(rows, 1):
        values = [_sheet_cell_text(cell) for cell in row]
        if any(value.strip() for value in values):
            yield f"sheet {sheet.name!r}, row {number}", values


def _sheet_cell_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return str(getattr(cell, "value", cell))
