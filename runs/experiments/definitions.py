"""The operator's definitions that an experiment uses, and the changes to them that a resume may accept.

The design keeps the digests that it was frozen with. `Experiment.definitions` has, for each name:
`digest`, of the definition as it was last accepted; `answers`, of the part that bears on what is answered;
and after a change, `changed_after` (finished runs) and, if that part changed, `answers_changed_at`.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic import BaseModel

from runs.engine.servers import models_of
from runs.experiments.attempts import NEEDS_REDOING
from runs.experiments.design import Design
from runs.experiments.frozen_files import digest_of_json
from runs.experiments.models import Cell, Experiment
from runs.spec.members import CommandSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator

HOW_TO_REACH = {"base_url", "api_key_env", "rpm", "tpm", "max_connections", "price"}
"""The fields of a model that say how it is reached and paid for, and not what it is asked."""


class ChangedForGood(Exception):
    """Runs under the new definition would not be comparable with those that are kept."""


def names_used(design: Design) -> set[str]:
    """Returns every name, such as `models.local`, that the design may have taken from the operator."""
    return {f"checks.{design.grader}", *(name for spec in design.arm_specs() for name in _names_in(spec))}


def digests_now(names: set[str], operator: Operator) -> dict[str, str]:
    """Digests, because everyone in the project can read a design, and the operator's file is private."""
    return {name: _digest(definition) for name, definition in _defined(names, operator)}


def as_accepted(names: set[str], operator: Operator) -> dict[str, dict[str, Any]]:
    return {
        name: {"digest": _digest(definition), "answers": _digest(definition, without=HOW_TO_REACH)}
        for name, definition in _defined(names, operator)
    }


def accepted_digests(design: Design, accepted: dict[str, Any]) -> dict[str, str]:
    return {**design.definitions, **{name: entry["digest"] for name, entry in accepted.items()}}


def accept_changes(experiment: Experiment, operator: Operator) -> dict[str, Any]:
    """Returns `Experiment.definitions` for the operator's file as it is now. Raises `ChangedForGood`."""
    design, accepted = experiment.design, dict(experiment.definitions)
    before, now = accepted_digests(design, accepted), as_accepted(names_used(design), operator)
    for name in before.keys() - now.keys():
        raise ChangedForGood(f"[{name}] is no longer in swarmboard.toml")
    for name, entry in now.items():
        earlier = accepted.get(name, {})
        if entry["digest"] == before.get(name):
            accepted[name] = earlier | entry
            continue
        accepted[name] = earlier | entry | {"changed_after": experiment.finished}
        if entry["answers"] != earlier.get("answers"):
            if _has_kept_runs(experiment, name):
                raise ChangedForGood(f"[{name}] in swarmboard.toml has changed since runs were made with it")
            accepted[name]["answers_changed_at"] = timezone.now().isoformat()
    return accepted


def answers_changed_at(experiment: Experiment) -> datetime | None:
    times = (entry.get("answers_changed_at") for entry in experiment.definitions.values())
    return max(map(datetime.fromisoformat, filter(None, times)), default=None)


def change_notes(experiment: Experiment) -> Iterator[str]:
    for name, entry in experiment.definitions.items():
        if "changed_after" in entry:
            kept = "Only how it is reached or priced changed while runs with it were kept."
            if "answers_changed_at" in entry:
                kept = "No run from before its settings changed is counted."
            yield f"[{name}] in swarmboard.toml was changed after the design was frozen. {kept}"


def _has_kept_runs(experiment: Experiment, name: str) -> bool:
    design = experiment.design
    kept = experiment.cells.exclude(status=Cell.Status.WAITING).exclude(NEEDS_REDOING)
    arms = [arm for arm, spec in enumerate(design.arm_specs()) if name in _names_in(spec)]
    has_graded = name == f"checks.{design.grader}" and kept.filter(status=Cell.Status.FINISHED).exists()
    return has_graded or kept.filter(arm__in=arms).exists()


def _names_in(spec: RunSpec) -> set[str]:
    commands = (member.command for member in spec.members if isinstance(member, CommandSpec))
    return {
        *(f"models.{choice.model}" for choice in models_of(spec)),
        *(f"commands.{command}" for command in commands),
        f"checks.{spec.conditions.check}",
    }


def _defined(names: set[str], operator: Operator) -> Iterator[tuple[str, BaseModel]]:
    for table in ("models", "commands", "checks"):
        for name, definition in getattr(operator, table).items():
            if f"{table}.{name}" in names:
                yield f"{table}.{name}", definition


def _digest(definition: BaseModel, without: set[str] | None = None) -> str:
    return digest_of_json(definition.model_dump(mode="json", exclude_defaults=True, exclude=without))
