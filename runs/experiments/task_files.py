"""Tasks from a CSV, xlsx or JSON Lines file. Every cell stays as it was typed."""

import json
from pathlib import Path

from pydantic import ValidationError

from runs.experiments.spec import MOST_RUNS, Task
from runs.formats.files import BadFile
from runs.formats.tables import Row, read_table
from runs.spec.errors import Problem, SpecError, problems_in

COLUMNS = {
    "id": ("task id", "task", "question id"),
    "goal": ("question", "prompt", "problem"),
    "gold": ("gold answer", "answer", "target"),
    "options": ("choices",),
    "workspace": (),
}


def read_tasks(path: Path, shown_as: str | None = None) -> list[Task]:
    try:
        return _tasks(path)
    except BadFile as error:
        message = str(error)
    except OSError as error:
        message = f"cannot be read: {error.strerror}; give a CSV, xlsx or JSON Lines file"
    raise SpecError([Problem("tasks", f"{shown_as or path}: {message}")])


def _tasks(path: Path) -> list[Task]:
    tasks: list[Task] = []
    places: dict[str, str] = {}
    for row in read_table(path, COLUMNS, required=["id", "goal"]):
        task = _task(row)
        if task.id in places:
            raise BadFile(f"{row.place}: the id {task.id!r} is also on {places[task.id]}; give each its own")
        if len(tasks) == MOST_RUNS:
            raise BadFile(f"holds more than {MOST_RUNS:,} tasks, the most that an experiment may have")
        places[task.id] = row.place
        tasks.append(task)
    if not tasks:
        raise BadFile("has a header and no tasks; add a row for each")
    return tasks


def _task(row: Row) -> Task:
    for column in ("id", "goal"):
        if not row[column]:
            raise BadFile(f"{row.place}: the {column} is empty; fill it in or delete the row")
    cells = {column: text.replace("\r\n", "\n") for column, text in row.cells.items() if text}
    try:
        return Task.model_validate(cells | {"options": _options(row["options"])})
    except ValidationError as error:
        raise BadFile(f"{row.place}: {problems_in(error, Task)[0]}") from None


def _options(cell: str) -> object:
    """A JSON list, or answers with bars between them."""
    try:
        listed = json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        listed = None
    return listed if isinstance(listed, list) else [part for part in cell.split("|") if part.strip()] or None
