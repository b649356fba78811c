"""Gathers an experiment's tasks, from a file or from the spec itself, and takes any sample of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from boards.text import storable
from runs.experiments.design import draw
from runs.experiments.frozen_files import digest_of
from runs.experiments.task_files import TaskFile, gold_in, read_tasks, tasks_from
from runs.experiments.task_spec import Task, TaskReading
from runs.formats.tables import cell_text
from runs.spec.errors import Problem, SpecError, validated


@dataclass(frozen=True, slots=True)
class TaskSource:
    path: Path
    name: str
    """As the person knows it."""


def with_tasks(
    data: Mapping[str, Any], source: TaskSource | None
) -> tuple[Mapping[str, Any], dict[str, str] | None]:
    """Returns the spec with its tasks listed, and what the design records of their file."""
    reading = validated(TaskReading, {name: data[name] for name in TaskReading.model_fields if name in data})
    listed = data.get("tasks")
    if source is not None:
        file = read_tasks(source.path, source.name, reading)
        return {**data, "tasks": file.tasks}, _recorded(source, file)
    if not isinstance(listed, list) or not all(isinstance(each, Mapping) for each in listed):
        return data, None
    is_in_our_words = any("goal" in each for each in listed) and not reading.model_fields_set & {
        "columns",
        "gold_is",
    }
    if is_in_our_words or not listed:
        return {**data, "tasks": [_own(number, each, reading) for number, each in enumerate(listed, 1)]}, None
    return {**data, "tasks": tasks_from(listed, reading).tasks}, None


def sampled(tasks: list[Task], reading: TaskReading) -> list[Task]:
    """The same tasks on every machine, in their own order. A larger sample holds every smaller one."""
    if reading.sample is None:
        return tasks
    drawn = sorted(tasks, key=lambda task: draw("sample", reading.sample_seed, task.id))
    chosen = {task.id for task in drawn[: reading.sample]}
    return [task for task in tasks if task.id in chosen]


def check_golds_are_answers(tasks: list[Task]) -> None:
    """Refuses a gold that no vote could equal, as every run would then be scored wrong."""
    if task := next((task for task in tasks if "\n" in (task.gold or "")), None):
        fix = "give a gold_pattern with one group around the answer, such as gold_pattern = 'Answer: (.+)'"
        raise SpecError([Problem("tasks", f"the gold of the task {task.id!r} has several lines; {fix}")])


def _recorded(source: TaskSource, file: TaskFile) -> dict[str, str]:
    note = {"note": " ".join(file.notes)} if file.notes else {}
    return {"name": storable(source.name), "sha256": digest_of(source.path), **note}


def _own(number: int, given: Mapping[str, Any], reading: TaskReading) -> dict[str, Any]:
    """A task in our own words. Further fields are its columns, unless they look like a slip of the pen."""
    further = [name for name in given if not get_close_matches(str(name), Task.model_fields, cutoff=0.75)]
    task = {"id": number, **{name: value for name, value in given.items() if name not in further}}
    if further:
        task["values"] = {str(name): cell_text(given[name]) for name in further}
    if isinstance(gold := task.get("gold"), str):
        task["gold"] = gold_in(gold, reading.gold_pattern)
        if task["gold"] is None:
            raise SpecError([Problem(f"tasks[{number - 1}].gold", "gold_pattern finds nothing in it")])
    return task
