"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

_FORMULA = re.compile("\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_PLAIN_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """CSV to be encoded as UTF-8. It opens with the mark that Excel needs, and no cell runs as a formula."""
    writer = csv.writer(_Echo(), quoting=csv.QUOTE_STRINGS)
    yield "\ufeff" + csv.writer(_Echo()).writerow(map(_inert, header))
    for row in rows:
        yield writer.writerow(map(_inert, row))


def _inert(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).lower()
    if cell is None or isinstance(cell, int | float):
        return cell
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text
