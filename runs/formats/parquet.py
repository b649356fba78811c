"""Reads a Parquet file, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from runs.formats.files import MAX_DOCUMENT, MB, BadFile, starts_with

MAX_CELLS = 20_000_000


def is_parquet(path: Path) -> bool:
    return starts_with(path, b"PAR1")


def parquet_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its place. Raises BadFile."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            _refuse_vast(file.metadata)
            numbers, unpacked = count(1), 0
            for batch in file.iter_batches(batch_size=64, use_threads=False):
                # One long value, stored once, can stand in every row.
                if (unpacked := unpacked + batch.nbytes) > MAX_DOCUMENT:
                    raise _too_large()
                yield from ((f"row {next(numbers)}", record) for record in batch.to_pylist())
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadFile(f"the Parquet file is damaged or cut off ({str(error)[:200]})") from None


def _refuse_vast(metadata: Any) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    cells = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
    if cells > MAX_CELLS or sum(group.total_byte_size for group in groups) > MAX_DOCUMENT:
        raise _too_large()


def _too_large() -> BadFile:
    return BadFile(f"it unpacks to more than {MAX_DOCUMENT // MB} MB or {MAX_CELLS:,} cells; split it")
