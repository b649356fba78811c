"""The frozen design. Every run's spec, and the order of the runs, is a function of it alone."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import rfc8785

from runs.experiments.frozen_files import digest_of_json, files_named_in
from runs.spec.files import resolve_paths
from runs.spec.members import kind_of
from runs.spec.run import RunSpec, stored_spec
from runs.spec.task_values import with_task

GOAL_SLOT = "{goal}"


def draw(purpose: str, *parts: int | str) -> int:
    """A number below 2³², the same on every machine: the first four bytes of a SHA-256."""
    digest = hashlib.sha256(rfc8785.dumps([f"swarmboard/experiment/{purpose}", *parts])).digest()
    return int.from_bytes(digest[:4])


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    factors: dict[str, Any] = field(default_factory=dict)
    levels: dict[str, str] = field(default_factory=dict)
    """Each factor's value as a short label."""
    run: dict[str, Any] = field(default_factory=dict)
    """The run spec with every default written out, and a slot for the task's goal."""


class Place(NamedTuple):
    """A cell of the design: indexes into its tasks and arms, and a repeat counted from 1."""

    task: int
    arm: int
    repeat: int


@dataclass(frozen=True)
class Design:
    name: str
    tasks: Sequence[Mapping[str, Any]]
    arms: Sequence[Arm]
    repeats: int = 1
    order_seed: int = 0
    policy_seed: int = 0
    primary: str | None = None
    grader: str | None = None
    grader_timeout: str = "10m"
    files: Mapping[str, str] = field(default_factory=dict)
    """Digests of the files that the results depend on, by their path from the spec's folder."""
    tasks_file: Mapping[str, str] | None = None
    definitions: Mapping[str, str] = field(default_factory=dict)
    """Digests of what the operator's names for models, commands and checks stood for."""
    version: int = 1
    """From 2, arms may share calls, and a model's seed differs between repeats."""
    share_calls: bool = False

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        return cls(**{**document, "arms": [Arm(**arm) for arm in document["arms"]]})

    def as_json(self) -> dict[str, Any]:
        document = asdict(self)
        if self.version == 1:
            del document["share_calls"]
        return document

    @property
    def text(self) -> str:
        return rfc8785.dumps(self.as_json()).decode()

    @property
    def digest(self) -> str:
        return digest_of_json(self.as_json())

    @property
    def size(self) -> int:
        return len(self.tasks) * len(self.arms) * self.repeats

    def places(self) -> Iterator[Place]:
        """In running order. All tasks come before any repeat, so a stopped experiment has the most tasks."""
        for repeat in range(1, self.repeats + 1):
            for task in range(len(self.tasks)):
                yield from (Place(task, arm, repeat) for arm in self.arm_order(task, repeat))

    def has_cells(self, places: Sequence[Place]) -> bool:
        """Whether those are the cells that it calls for, in their order."""
        return list(places) == list(self.places())

    def arm_order(self, task: int, repeat: int) -> list[int]:
        block = (self.order_seed, self.tasks[task]["id"], repeat)
        return sorted(range(len(self.arms)), key=lambda arm: draw("order", *block, arm))

    def describe(self, place: Place) -> dict[str, Any]:
        task, arm = self.tasks[place.task]["id"], self.arms[place.arm]
        return {
            "task": task,
            "arm": arm.name,
            "repeat": place.repeat,
            "policy_seed": self._policy_seed(place),
        }

    def _policy_seed(self, place: Place) -> int | None:
        """It does not depend on the arm, so the `random-single` arms of a task and repeat start alike."""
        run = self.arms[place.arm].run
        if run.get("initiation_policy") != "random-single":
            return None
        derived = draw("policy", self.policy_seed, self.tasks[place.task]["id"], place.repeat)
        return int(run.get("policy_seed", derived))

    def run_spec(self, place: Place, folder: str = "") -> RunSpec:
        task, arm = self.tasks[place.task], self.arms[place.arm]
        block = (self.policy_seed, task["id"], place.repeat)
        data = {
            **arm.run,
            "name": self._run_name(place),
            "policy_seed": self._policy_seed(place),
            "members": [_reseeded(member, block) for member in arm.run["members"]],
        }
        if self.version > 1 and place.repeat > 1:
            data["members"] = [_seeded_for(member, place.repeat) for member in data["members"]]
            data |= {"judge": _seeded_for(data["judge"], place.repeat)} if "judge" in data else {}
        if "vote" in data:
            data["vote"] = data["vote"] | {
                key: task[key] for key in ("gold", "options", "aliases") if key in task
            }
        if "workspace" in task:
            data["workspace"] = task["workspace"]
        if data.get("anonymous") or data.get("order") == "shuffled":
            data["seed"] = draw("seating", *block, data.get("seed", 0))
        own_fields = {key: task[key] for key in ("id", "goal", "gold") if key in task}
        data = with_task(
            data,
            {**task.get("values", {}), **own_fields},
            goal=task["goal"],
            gold_columns=task.get("gold_columns", ()),
        )
        if folder:
            data = self._with_answers_hidden(resolve_paths(data, Path(folder)), Path(folder))
        return stored_spec(data)

    def graders_files(self, folder: Path) -> list[str]:
        """The frozen files that no member or check is run from, such as the grader and what it imports."""
        if self.grader is None:
            return []
        if folder not in self._graders_files:
            self._graders_files[folder] = self._files_not_in_use(folder)
        return self._graders_files[folder]

    @cached_property
    def _graders_files(self) -> dict[Path, list[str]]:
        """Every run asks for them, and finding them goes through every task."""
        return {}

    def _files_not_in_use(self, folder: Path) -> list[str]:
        runs = [arm.run for arm in self.arms]
        lines = [line for run in runs for line in run.get("until", ())]
        lines += [member.get("command", "") for run in runs for member in run["members"]]
        in_use = {name for line in set(lines) for name in files_named_in(line, folder)}
        in_use |= {holder.get("workspace", "") for holder in (*runs, *self.tasks)}
        return [name for name in self.files if name not in in_use]

    def _with_answers_hidden(self, run: dict[str, Any], folder: Path) -> dict[str, Any]:
        names = [*self.graders_files(folder), *([self.tasks_file["name"]] if self.tasks_file else [])]
        hidden = [*run.get("hidden", ()), *(str(folder / name) for name in names)]
        return {**run, "hidden": hidden} if hidden and "folder" in run else run

    def arm_specs(self, folder: str = "") -> list[RunSpec]:
        """One run of each arm, for what all of that arm's runs have in common."""
        return [self.run_spec(Place(0, arm, 1), folder) for arm in range(len(self.arms))]

    def _run_name(self, place: Place) -> str:
        parts = [self.tasks[place.task]["id"][:60]]
        if len(self.arms) > 1:
            parts.append(self.arms[place.arm].name[:110])
        if self.repeats > 1:
            parts.append(f"repeat {place.repeat}")
        return " · ".join(parts)


def _seeded_for(model: Mapping[str, Any], repeat: int) -> Mapping[str, Any]:
    """With one seed, a model would say the same in every repeat. Some servers take only 31 bits."""
    if "model" not in model or "seed" not in model:
        return model
    return {**model, "seed": draw("model", model["seed"], repeat) // 2}


def _reseeded(member: Mapping[str, Any], block: tuple[int, str, int]) -> Mapping[str, Any]:
    """A simulated member draws anew for each task and repeat, and alike in all of its arms."""
    if not kind_of(member).simulated:
        return member
    return {**member, "seed": draw("member", *block, member["seed"])}
