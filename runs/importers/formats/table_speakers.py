"""Chooses the column of a table that says who spoke, where several could."""

from collections.abc import Iterable

from runs.formats.files import BadFile
from runs.formats.tables import Row
from runs.importers.transcript import Notes

_TELLING = ("from", "author", "agent", "sender", "member", "agent name")
_POSSIBLE = ("name", "source", "user")
SPEAKER_COLUMNS = ("speaker", *_TELLING, *_POSSIBLE, "role")
_MOST_COMBINATIONS = 100_000


def speaker_column(rows: Iterable[Row], notes: Notes) -> str:
    """The one column that tells speakers apart. `role` is the last resort, as agents share their role."""
    combinations: set[tuple[str, ...]] = set()
    for row in rows:
        if row["text"] and len(combinations) < _MOST_COMBINATIONS:
            combinations.add(tuple(row[f"as {name}"] for name in SPEAKER_COLUMNS[:-1]))
    values = {
        name: {each[at] for each in combinations} - {""} for at, name in enumerate(SPEAKER_COLUMNS[:-1])
    }
    filled = [name for name, cells in values.items() if cells]
    if len(filled) < 2 or "speaker" in filled:
        return filled[0] if filled else "role"
    varied = [name for name in filled if len(values[name]) > 1] or filled
    telling = [name for name in varied if name in _TELLING]
    are_one_to_one = all(len(values[name]) == len(combinations) for name in varied)
    if len(varied) > 1 and len(telling) != 1 and not are_one_to_one:
        raise BadFile(
            f"the columns {varied[0]!r} and {varied[1]!r} could each be the speaker; "
            "rename the right one to 'speaker'"
        )
    others = ", ".join(repr(name) for name in filled if name != varied[0])
    notes.add(f"the speaker is read from the column {varied[0]!r}", f"not from {others}")
    return varied[0]
