"""Tasks from a file, as people save them and as benchmarks are distributed. Every cell stays as typed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from boards.text import listed, storable
from boards.votes import LETTERS, last_match
from runs.experiments import task_choices
from runs.experiments.task_choices import Question
from runs.experiments.task_rows import Record, rows_in
from runs.experiments.task_spec import MOST_TASKS, GoldIs, Task, TaskReading
from runs.formats.files import BadFile
from runs.formats.tables import Columns, cell_text, columns_at, is_number
from runs.formats.worked_answers import final_answer
from runs.spec.errors import Problem, SpecError, problems_in

COLUMNS = {
    "id": ("task id", "task", "question id", "unique id", "example id"),
    "goal": ("question", "prompt", "problem", "input"),
    "gold": (
        "gold answer",
        "answer",
        "target",
        "answer key",
        "correct answer",
        "ground truth",
        "answer index",
    ),
    "options": ("choices",),
    "workspace": (),
    "solution": (),
}
_CHOICE_COLUMN = re.compile(r"(?:(?i:option|choice|answer)[ _-]?)(?P<label>[A-Za-z1-9])|(?P<bare>[A-Za-z])")
_OFTEN_NEEDED = ("context", "passage", "article", "story", "premise", "paragraph")


@dataclass(slots=True)
class TaskFile:
    tasks: list[Task] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a person should check about how it was read."""


def read_tasks(path: Path, shown_as: str | None = None, reading: TaskReading | None = None) -> TaskFile:
    reading = reading or TaskReading()
    try:
        by_number = isinstance(reading.columns.goal, int)
        return _Reader(reading).read(rows_in(path, _columns(reading), by_number=by_number))
    except BadFile as error:
        message = str(error)
    except OSError as error:
        message = f"cannot be read: {error.strerror}; give a CSV, xlsx, JSON, JSON Lines or Parquet file"
    raise SpecError([Problem("tasks", f"{shown_as or path}: {message}")])


def tasks_from(rows: Sequence[Mapping[str, Any]], reading: TaskReading) -> TaskFile:
    """Reads rows that are given in the spec itself, as if they were a file's."""
    try:
        return _Reader(reading).read((f"item {number}", row) for number, row in enumerate(rows, 1))
    except BadFile as error:
        raise SpecError([Problem("tasks", str(error))]) from None


def gold_in(cell: str, pattern: str | None) -> str | None:
    """The answer in a cell that may hold a worked solution, or None if the pattern finds none there."""
    return last_match(cell, pattern) if pattern and cell else final_answer(cell)


def _columns(reading: TaskReading) -> Columns:
    """The names to look for. One that the spec gives takes the place of all the usual ones."""
    given = reading.columns.model_dump(exclude_none=True)
    return {**COLUMNS, **{role: (_name(name),) for role, name in given.items() if not isinstance(name, list)}}


def _name(column: str | int) -> str:
    return f"column {column}" if isinstance(column, int) else column


@dataclass(frozen=True, slots=True)
class _Layout:
    """Which of a row's columns holds what."""

    roles: dict[str, str]
    choices: list[str]


@dataclass(slots=True)
class _Row:
    question: Question
    layout: _Layout
    cells: dict[str, str]

    def holding(self, role: str) -> str:
        return self.cells.get(self.layout.roles.get(role, ""), "")


class _Reader:
    def __init__(self, reading: TaskReading) -> None:
        self.reading, self.file = reading, TaskFile()
        self._layouts: dict[tuple[str, ...], _Layout] = {}

    def read(self, records: Iterable[Record]) -> TaskFile:
        rows: list[_Row] = []
        for place, record in records:
            if len(rows) == MOST_TASKS:
                raise BadFile(f"holds more than {MOST_TASKS:,} tasks, the most that an experiment may have")
            rows.append(self._row(place, record))
        if not rows:
            raise BadFile("has a header and no tasks; add a row for each")
        self._check_named_columns_exist()
        meaning = self._meaning_of_golds(rows)
        every_column = {name: "" for names in self._layouts for name in names}
        places: dict[str, str] = {}
        for number, row in enumerate(rows, 1):
            task, place = self._task(number, row, meaning, every_column), row.question.place
            if task.id in places:
                raise BadFile(f"{place}: the id {task.id!r} is also on {places[task.id]}; give each its own")
            places[task.id] = place
            self.file.tasks.append(task)
        return self.file

    def _row(self, place: str, record: Mapping[str, Any]) -> _Row:
        cells = {
            name: storable(cell_text(value)).replace("\r\n", "\n").strip() for name, value in record.items()
        }
        row = _Row(Question(place, "", ""), self._layout(place, tuple(cells)), cells)
        question = row.question
        question.goal, question.gold = row.holding("goal"), self._gold(row)
        if not question.goal:
            raise BadFile(f"{place}: the goal is empty; fill it in or delete the row")
        question.choices = [cells[name] for name in row.layout.choices]
        while question.choices and not question.choices[-1]:
            question.choices.pop()
        if row.holding("options"):
            question.choices = task_choices.listed_choices(row.holding("options"))
            typed_gold, typed_choices = (
                record.get(row.layout.roles.get(role, "")) for role in ("gold", "options")
            )
            are_texts = isinstance(typed_choices, list) and not any(map(is_number, typed_choices))
            question.gold_is_not_text = are_texts and is_number(typed_gold)
        return row

    def _gold(self, row: _Row) -> str:
        pattern, solution = self.reading.gold_pattern, row.holding("solution")
        # A column of solutions is the gold only where an answer is marked in it, as in MATH.
        is_marked = pattern or final_answer(solution) != solution
        cell = solution if is_marked and "gold" not in row.layout.roles else row.holding("gold")
        gold = gold_in(cell, pattern)
        if gold is None:
            raise BadFile(
                f"{row.question.place}: gold_pattern finds nothing in the gold, which ends {cell[-60:]!r}"
            )
        return gold

    def _layout(self, place: str, names: tuple[str, ...]) -> _Layout:
        if names not in self._layouts:
            roles = {role: names[index] for role, index in columns_at(names, COLUMNS).items()}
            given = self.reading.columns.model_dump(exclude_none=True)
            named = {role: _find(name, names) for role, name in given.items() if not isinstance(name, list)}
            roles = {
                role: name for role, name in roles.items() if role not in given and name not in named.values()
            }
            roles |= {role: name for role, name in named.items() if name}
            if "goal" not in roles:
                raise _no_such_column(place, "goal", given.get("goal"), names)
            choices = [] if "options" in roles else _choice_columns(names)
            if isinstance(given.get("options"), list):
                choices = [_find(name, names) or "" for name in given["options"]]
                if "" in choices:
                    raise _no_such_column(place, "options", given["options"][choices.index("")], names)
            self._layouts[names] = _Layout(roles, choices)
        return self._layouts[names]

    def _check_named_columns_exist(self) -> None:
        for role, name in self.reading.columns.model_dump(exclude_none=True).items():
            if not isinstance(name, list) and not any(role in each.roles for each in self._layouts.values()):
                raise _no_such_column("columns", role, name, next(iter(self._layouts)))

    def _meaning_of_golds(self, rows: list[_Row]) -> GoldIs:
        with_gold = [row for row in rows if row.question.choices and row.question.gold]
        questions = [row.question for row in with_gold]
        if not questions:
            return "value"
        if meaning := self.reading.gold_is:
            if misfit := next((each for each in questions if each.chosen(meaning) is None), None):
                raise task_choices.misfit(misfit, meaning)
            return meaning
        layout = with_gold[0].layout
        column = layout.roles.get("gold", "").casefold()
        likeliest: GoldIs | None = None
        if "index" in column or layout.choices:
            likeliest = "index" if "index" in column else "letter"
        elif column == "gold":
            likeliest = "value"
        return task_choices.meaning_of_golds(questions, likeliest, self.file.notes.append)

    def _task(self, number: int, row: _Row, meaning: GoldIs, every_column: dict[str, str]) -> Task:
        question, roles = row.question, row.layout.roles
        if "id" in roles and not row.holding("id"):
            raise BadFile(f"{question.place}: the id is empty; fill it in or delete the row")
        fields: dict[str, Any] = {
            "goal": question.goal,
            "gold": question.gold,
            "workspace": row.holding("workspace"),
        }
        if question.choices:
            fields |= task_choices.as_task(question, meaning, lettered=bool(row.layout.choices))
        else:
            fields |= task_choices.choices_in_goal(question)
        values = {
            name: cell
            for name, cell in (every_column | row.cells).items()
            if name not in ("id", "goal", "gold")
        }
        holding_gold = filter(_usually_holds_gold, values)
        fields |= {
            "values": values,
            "gold_columns": sorted({*holding_gold, roles.get("gold", "")} & values.keys()),
        }
        try:
            given = {name: value for name, value in fields.items() if value}
            return Task.model_validate({"id": row.holding("id") or str(number), **given})
        except ValidationError as error:
            raise BadFile(f"{question.place}: {problems_in(error, Task)[0]}") from None


def unseen_columns(task: Mapping[str, Any], arms: str) -> list[str]:
    """The columns that look like part of the question, though no text of the `arms` uses them."""
    filled = (name for name, cell in task.get("values", {}).items() if cell and cell not in task["goal"])
    return [name for name in filled if name.casefold() in _OFTEN_NEEDED and f"{{task.{name}}}" not in arms]


@lru_cache(maxsize=1024)
def _usually_holds_gold(column: str) -> bool:
    return not columns_at([column], COLUMNS).keys().isdisjoint({"gold", "solution"})


def _find(column: str | int, names: tuple[str, ...]) -> str | None:
    if column in names:
        return str(column)
    return next((names[index] for index in columns_at(names, {_name(column): ()}).values()), None)


def _choice_columns(names: tuple[str, ...]) -> list[str]:
    """Columns named A, B, C and so on, or `option_a`, or `choice 1`."""
    labelled = {
        (match["label"] or match["bare"]): name for name in names if (match := _CHOICE_COLUMN.fullmatch(name))
    }
    for labels in (LETTERS, "".join(LETTERS).lower(), "123456789"):
        run = [labelled[label] for label in takewhile(labelled.__contains__, labels)]
        # Two columns called a and b are more likely to be the numbers of a sum.
        if len(run) > (2 if run[:1] == ["a"] else 1):
            return run
    return []


def _no_such_column(place: str, role: str, given: str | int | None, names: Sequence[str]) -> BadFile:
    found = listed([repr(name[:30]) for name in names[:12]])
    if given is not None:
        return BadFile(f"{place}: there is no column {given!r:.60} for columns.{role}; found {found}")
    usual = ", ".join(COLUMNS[role])
    return BadFile(
        f"{place}: no column is named {role!r} (or {usual}); found {found}. "
        f'Name it in the spec, as columns = {{{role} = "…"}}'
    )
