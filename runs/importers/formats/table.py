"""A table with a speaker and a text column."""

import json
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from boards.posts import EVERYONE, KINDS
from boards.votes import normalise_answer
from runs.formats.files import BadFile
from runs.formats.tables import Row, columns_at, read_table
from runs.formats.worked_answers import final_answer
from runs.importers.content import kind_for, text_of
from runs.importers.formats.table_order import Placed, RunKey, in_order
from runs.importers.formats.table_speakers import SPEAKER_COLUMNS, speaker_column
from runs.importers.times import TimeColumn
from runs.importers.transcript import Evidence, Item, LoggedRun, Message, Notes, Source, has_keys
from runs.record.answer_key import AnswerKey

COLUMNS = {
    # One of these is needed. Each is also read on its own, so that `speaker_column` can choose among them.
    "speaker": SPEAKER_COLUMNS[1:],
    **{f"as {name}": (name,) for name in SPEAKER_COLUMNS},
    "text": ("message", "content", "body", "utterance", "response"),
    "run": ("run id", "conversation", "conversation id", "debate", "debate id", "session", "session id"),
    "round": (),
    "time": ("timestamp", "ts", "created at", "datetime", "date"),
    "id": ("message id", "post id", "post"),
    "reply-to": ("re", "in reply to", "reply to id", "parent", "parent id"),
    "to": ("recipient",),
    "kind": (),
    "goal": ("question",),
    "gold": ("ground truth", "gold answer", "correct answer", "target"),
    "vote": ("ballot", "choice", "prediction", "predicted answer", "final answer"),
}
_LONGEST_TASK = 40
REQUIRED = ("speaker", "text")


def has_columns_of_its_own(names: Iterable[str]) -> bool:
    """Whether a row has columns that mean something in a table and nothing in a chat's message."""
    telling = {f"as {name}" for name in SPEAKER_COLUMNS if name not in ("name", "role")}
    return (
        not columns_at(names, COLUMNS).keys().isdisjoint({"round", "run", "goal", "gold", "vote", *telling})
    )


def read(source: Source) -> Iterator[LoggedRun]:
    rows = partial(read_table, source.path, COLUMNS, REQUIRED)
    times = TimeColumn(lambda: (row["time"] for row in rows()))
    speaker = speaker_column(rows(), source.notes)
    first_questions: dict[str, str] = {}
    placed = (_placed(run, row, times) for run, row in _with_runs(rows(), source.notes))
    for run, group in groupby(in_order(placed), key=lambda each: each.run):
        task = _task_of(
            run, shares_its_name=first_questions.setdefault(run.name, run.question) != run.question
        )
        transcript = LoggedRun([], name=run.name or run.question or run.sheet, task=task)
        transcript.key = " / ".join(filter(None, run))
        transcript.items = (_item(each, speaker, transcript, source.notes) for each in group)
        yield transcript


def _task_of(run: RunKey, *, shares_its_name: bool) -> str | None:
    """Runs with the same name and question are repeats of one task. Its id stays the same as a file grows."""
    question = " ".join(run.question.split())
    if len(question) > _LONGEST_TASK:
        question = f"{question[:_LONGEST_TASK]}… {zlib.crc32(question.encode(errors='replace')):08x}"
    if run.name:
        return f"{run.name}: {question}" if shares_its_name else run.name
    return question or run.sheet or None


def _with_runs(rows: Iterator[Row], notes: Notes) -> Iterator[tuple[RunKey, Row]]:
    """Each sheet, each name of a run and each question begins a run of its own."""
    for sheet, on_sheet in groupby(rows, key=lambda row: row.sheet):
        questions: dict[str, str] = {}
        for name, row in _with_names(on_sheet, notes):
            # A question that is written once stands for the rows below it.
            questions[name] = unicodedata.normalize("NFC", row["goal"]) or questions.get(name, "")
            yield RunKey(sheet, name, questions[name]), row


def _with_names(rows: Iterator[Row], notes: Notes) -> Iterator[tuple[str, Row]]:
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


def _placed(run: RunKey, row: Row, times: TimeColumn) -> Placed:
    if not row["text"]:
        return Placed(run, row, None, None, None)
    key = _whole(row["id"])
    number = int(key) if re.fullmatch(r"[0-9]{1,15}", key) else None
    return Placed(run, row, _round(row), times.ms(row["time"], row.place), number)


def _item(placed: Placed, speaker_column: str, transcript: LoggedRun, notes: Notes) -> Item:
    row = placed.row
    speakers = {name: cell for name in SPEAKER_COLUMNS if (cell := row[f"as {name}"])}
    speaker = speakers.pop(speaker_column, None) or speakers.get("role")
    if not row["text"]:
        notes.add("a row with no text is kept as evidence, not as a post", row.place)
        cells = {name: cell for name, cell in row.cells.items() if cell and not name.startswith("as ")}
        return Evidence("row", cells | speakers | row.others)
    if not speaker:
        raise BadFile(f"{row.place}: the row has text but no speaker; fill it in")
    _set_question(row, transcript)
    text = _text(row["text"])
    fields = row.others | speakers | {name: row[name] for name in ("time", "kind") if row[name]}
    if any(name.casefold() == "answer" for name in row.others):
        notes.add(
            "the column 'answer' could be a vote or the gold; name it 'vote' or 'gold' to use it", row.place
        )
    kind = row["kind"].casefold()
    return Message(
        speaker,
        text,
        kind if kind in KINDS else kind_for(speaker),
        key=_whole(row["id"]) or None,
        to=None if row["to"].casefold() in ("", EVERYONE) else row["to"],
        reply_to=_whole(row["reply-to"]) or None,
        round=placed.round,
        ms=placed.ms,
        ballot=row["vote"] or None,
        fields=fields | ({} if text == row["text"] else {"content": row["text"]}),
    )


def _set_question(row: Row, transcript: LoggedRun) -> None:
    transcript.goal = transcript.goal or row["goal"]
    gold = final_answer(row["gold"])
    if gold and transcript.gold not in (None, gold):
        rule = AnswerKey(transcript.gold).rule
        if normalise_answer(gold, rule) != normalise_answer(transcript.gold or "", rule):
            raise BadFile(
                f"{row.place}: the gold is {gold[:40]!r}, but its run has {transcript.gold!r:.40}; "
                "give each debate its own name in a 'run' column"
            )
    transcript.gold = transcript.gold or gold or None


def _text(cell: str) -> str:
    """A cell may hold a message's typed parts, among which is its reasoning."""
    try:
        parts = json.loads(cell) if cell.startswith('[{"') else None
    except (ValueError, RecursionError):
        return cell
    return text_of(parts) if parts and all(has_keys(part, "type") for part in parts) else cell


def _whole(cell: str) -> str:
    """pandas writes a column of whole numbers as 3.0 when any cell in it is empty."""
    return cell.removesuffix(".0") if cell.removesuffix(".0").isdigit() else cell


def _round(row: Row) -> int | None:
    if not row["round"]:
        return None
    number = round_in(row["round"])
    if number is None:
        raise BadFile(f"{row.place}: the round is {row['round'][:40]!r}; write a whole number")
    return number


def round_in(written: str) -> int | None:
    number = re.fullmatch(r"(?:r|round)? ?(\d{1,9})(?:[.,]0+)?", written, re.IGNORECASE)
    return int(number[1]) if number else None
