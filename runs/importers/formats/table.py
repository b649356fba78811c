"""A table with a speaker and a text column."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from boards.posts import EVERYONE, KINDS
from runs.formats.files import BadFile
from runs.formats.tables import Row, read_table
from runs.importers.content import kind_for
from runs.importers.times import TimeColumn
from runs.importers.transcript import Evidence, Item, Message, Notes, Source, Transcript

COLUMNS = {
    "speaker": (
        "from",
        "author",
        "agent",
        "sender",
        "member",
        "agent name",
        "name",
        "source",
        "user",
        "role",
    ),
    "text": ("message", "content", "body", "utterance", "response"),
    "run": ("run id", "conversation", "conversation id", "debate", "debate id", "session", "session id"),
    "round": (),
    "time": ("timestamp", "ts", "created at", "datetime", "date"),
    "id": ("message id", "post id", "post"),
    "reply-to": ("re", "in reply to", "reply to id", "parent", "parent id"),
    "to": ("recipient",),
    "kind": (),
    "goal": ("question",),
    "gold": ("ground truth",),
}
REQUIRED = ("speaker", "text")


def read(source: Source) -> Iterator[Transcript]:
    times = TimeColumn(lambda: (row["time"] for row in read_table(source.path, COLUMNS, REQUIRED)))
    rows = read_table(source.path, COLUMNS, REQUIRED)
    for run, group in groupby(_with_runs(rows, source.notes), key=lambda entry: entry[0]):
        transcript = Transcript([], name=run, key=run, task=run or None)
        transcript.items = (_item(row, transcript, times, source.notes) for _, row in group)
        yield transcript


def _with_runs(rows: Iterator[Row], notes: Notes) -> Iterator[tuple[str, Row]]:
    """A row with no text, such as one of totals, begins no run: it joins that of a message beside it."""
    run = run_named_above = ""
    begun, waiting = set[str](), list[Row]()
    for row in rows:
        named = unicodedata.normalize("NFC", row["run"])
        if not row["text"] and named not in begun:
            waiting.append(row)
            # With merged cells, it may be the only row that names the run of those below.
            run_named_above = named or run_named_above
            continue
        if run and not row["run"]:
            notes.add("a row with no run was put in the run of the row above", row.place)
        run, run_named_above = named or run_named_above or run, ""
        begun.add(run)
        yield from ((run, each) for each in (*waiting, row))
        waiting.clear()
    yield from ((run, each) for each in waiting)


def _item(row: Row, transcript: Transcript, times: TimeColumn, notes: Notes) -> Item:
    if not row["text"]:
        notes.add("a row with no text is kept as evidence, not as a post", row.place)
        return Evidence("row", {name: cell for name, cell in row.cells.items() if cell} | row.others)
    if not row["speaker"]:
        raise BadFile(f"{row.place}: the row has text but no speaker; fill it in")
    fields = row.others | {name: row[name] for name in ("time", "kind") if row[name]}
    for name in ("goal", "gold"):
        if not getattr(transcript, name):
            setattr(transcript, name, row[name] or getattr(transcript, name))
        elif row[name] not in ("", getattr(transcript, name)):
            fields[name] = row[name]
    kind = row["kind"].casefold()
    return Message(
        row["speaker"],
        row["text"],
        kind if kind in KINDS else kind_for(row["speaker"]),
        key=_whole(row["id"]) or None,
        to=None if row["to"].casefold() in ("", EVERYONE) else row["to"],
        reply_to=_whole(row["reply-to"]) or None,
        round=_round(row),
        ms=times.ms(row["time"], row.place),
        fields=fields,
    )


def _whole(cell: str) -> str:
    """pandas writes a column of whole numbers as 3.0 when any cell in it is empty."""
    return cell.removesuffix(".0") if cell.removesuffix(".0").isdigit() else cell


def _round(row: Row) -> int | None:
    if not row["round"]:
        return None
    number = re.fullmatch(r"(?:r|round)? ?(\d{1,9})(?:[.,]0+)?", row["round"], re.IGNORECASE)
    if number is None:
        raise BadFile(f"{row.place}: the round is {row['round'][:40]!r}; write a whole number")
    return int(number[1])
