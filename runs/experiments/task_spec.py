"""A task, and the fields of an experiment that say how its tasks are read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from boards.votes import pattern_problem
from runs.spec.field_types import Answer, Positive, ShortText, Text
from runs.spec.harness import LARGEST_SEED
from runs.spec.members import Table

MOST_TASKS = 100_000

type GoldIs = Literal["value", "letter", "index", "position"]

Seed = Annotated[int, Field(strict=True, ge=0, le=LARGEST_SEED)]
Column = Annotated[int, Field(strict=True, ge=1, le=1000)] | ShortText
"""A column's name, or its number in a file with no header."""


def _has_one_group(pattern: str) -> str:
    if problem := pattern_problem(pattern):
        raise ValueError(problem)
    return pattern


class Task(Table):
    id: Annotated[Answer, Field(max_length=200)]
    goal: Annotated[Text, Field(min_length=1)]
    gold: Answer | None = None
    options: list[Answer] | None = None
    aliases: list[Text] | None = None
    workspace: ShortText | None = None
    values: dict[str, Text] | None = None
    """Its other columns, for `{task.COLUMN}`."""
    gold_columns: list[str] | None = None
    """Those of them that give the answer away."""


class TaskColumns(Table):
    id: Column | None = None
    goal: Column | None = None
    gold: Column | None = None
    options: Column | Annotated[list[Column], Field(min_length=2, max_length=26)] | None = None
    workspace: Column | None = None


class TaskReading(Table):
    columns: TaskColumns = TaskColumns()
    gold_pattern: (
        Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_has_one_group)] | None
    ) = None
    gold_is: GoldIs | None = None
    """How the gold of a task with choices names the right one."""
    sample: Positive | None = None
    sample_seed: Seed = 0
