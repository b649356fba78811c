"""The experiment spec: a base run, the arms or factors that vary it, and the tasks that every arm faces."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PlainValidator, field_validator

from runs.experiments.outcomes import LABEL, MEASURES
from runs.experiments.task_spec import MOST_TASKS, Seed, Task, TaskReading
from runs.spec.budgets import Budget, parse_budget
from runs.spec.errors import suggest, validated
from runs.spec.field_types import Answer, Duration, Positive, ShortText
from runs.spec.members import CommandLine, Table

MOST_RUNS = 100_000
MOST_ARMS = 64
MOST_AT_ONCE = 4096


class NamedArm(Table):
    """One of the `[[arms]]`. Every field but its name belongs to the run, and is checked with it."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[Answer, Field(max_length=60)]

    @property
    def changes(self) -> dict[str, Any]:
        """What it sets in the base run, by dotted path, so that `vote.read` leaves `vote.type` alone."""
        return dict(_flattened(self.model_extra or {}))


class ExperimentSpec(TaskReading):
    name: Annotated[ShortText, Field(max_length=200)]
    tasks: Annotated[list[Task], Field(min_length=1, max_length=MOST_TASKS)]
    repeats: Positive = 1
    order_seed: Seed = 0
    policy_seed: Seed = 0
    grader: CommandLine | None = None
    grader_timeout: Duration = "10m"
    primary: ShortText | None = None
    """The measure that the verdict is about, chosen before any result is seen."""
    freeze: list[ShortText] = []
    """Further files whose digests belong to the design, such as a module that the grader imports."""
    budget: Annotated[Budget | None, PlainValidator(parse_budget)] = None
    share_calls: Annotated[bool, Field(strict=True)] = True
    concurrency: Annotated[Positive, Field(le=MOST_AT_ONCE)] | None = None
    endpoint_limit: Annotated[Positive, Field(le=MOST_AT_ONCE)] | None = None
    run: dict[str, Any] = {}
    arms: Annotated[list[NamedArm], Field(max_length=MOST_ARMS)] = []
    factors: dict[str, list[Any]] = {}

    @field_validator("primary")
    @classmethod
    def _measure_exists(cls, key: str | None) -> str | None:
        if key is not None and key not in MEASURES and not key.startswith(LABEL):
            raise ValueError(f"{key!r:.60} is not a measure; {suggest(key, MEASURES)}")
        return key

    @field_validator("factors", mode="before")
    @classmethod
    def _dotted_names(cls, factors: object) -> object:
        if not isinstance(factors, Mapping):
            return factors
        by_path = dict(_flattened(factors))
        for path, values in by_path.items():
            if not isinstance(values, list):
                raise ValueError(f"{path} must be a list of the values to compare, as in [1, 3]")
        return by_path

    @field_validator("arms")
    @classmethod
    def _arms_can_be_told_apart(cls, arms: list[NamedArm]) -> list[NamedArm]:
        names = [arm.name for arm in arms]
        for arm in arms:
            if names.count(arm.name) > 1:
                raise ValueError(f"two arms are named {arm.name!r}; give each its own name")
            if not all(arm.changes):
                raise ValueError(f"a field of the arm {arm.name!r} has no name")
        return arms

    @field_validator("tasks")
    @classmethod
    def _ids_differ(cls, tasks: list[Task]) -> list[Task]:
        seen = set()
        for task in tasks:
            if task.id in seen:
                raise ValueError(f"two tasks have the id {task.id!r}; give each its own")
            seen.add(task.id)
        return tasks


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `limits.max_posts` as a table within a table."""
    if prefix.count(".") > 8:
        raise ValueError(f"{prefix:.60} is nested deeper than any field of a run")
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def parse_experiment(data: Mapping[str, Any]) -> ExperimentSpec:
    return validated(ExperimentSpec, data)
