"""The operator's swarmboard.toml: the models, commands and checks that it names, and its ceilings."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from django.conf import settings
from pydantic import Field, StringConstraints

from runs.spec.confinement import Confinement
from runs.spec.errors import Problem, SpecError, validated
from runs.spec.extra_body import merged
from runs.spec.members import (
    CEILING_FIELDS,
    CommandLine,
    CommandSpec,
    ModelChoice,
    Table,
    VariableNames,
)
from runs.spec.toml_text import parse_toml, read_text

FILE_NAME = "swarmboard.toml"

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,63}$")]


class Command(Confinement):
    command: CommandLine
    pass_env: VariableNames = ()


class Ceilings(Table):
    max_posts: int = Field(1_000_000, gt=0, strict=True)
    max_post_chars: int = Field(100_000, gt=0, strict=True)
    max_members: int = Field(1_000, gt=0, strict=True)


class Operator(Table):
    models: dict[Name, ModelChoice] = {}
    commands: dict[Name, Command] = {}
    checks: dict[Name, Command] = {}
    ceilings: Ceilings = Ceilings()

    def names(self) -> dict[str, list[str]]:
        """By table. What they stand for is private."""
        return {"models": list(self.models), "commands": list(self.commands), "checks": list(self.checks)}

    def model_for(self, choice: ModelChoice) -> ModelChoice:
        """The operator's model of that name with the spec's own settings on top, or else the choice."""
        if (defined := self.models.get(choice.model)) is None or choice.base_url:
            return choice
        given = {name: getattr(choice, name) for name in ModelChoice.model_fields if name != "model"}
        on_top = {name: value for name, value in given.items() if value is not None}
        if defined.extra_body and choice.extra_body:
            on_top["extra_body"] = merged(defined.extra_body, choice.extra_body)
        for ceiling in on_top.keys() & set(CEILING_FIELDS):
            on_top[ceiling] = min(on_top[ceiling], getattr(defined, ceiling) or math.inf)
        return defined.model_copy(update=on_top)

    def command_for(self, member: CommandSpec, *, trusted: bool = True) -> Command:
        if not trusted:
            _require("command", member.command, self.commands)
        defined = self.commands.get(member.command) or Command.model_construct(command=member.command)
        own = member.on_top_of(defined) if trusted else {}
        return defined.model_copy(update={**own, "pass_env": (*defined.pass_env, *member.pass_env)})

    def check_for(self, line: str, own: Confinement | None = None, *, trusted: bool = True) -> Command:
        """The operator's check of that name, or else the line, with the spec's `[check]` table on top."""
        if not trusted:
            _require("check", line, self.checks)
        defined = self.checks.get(line) or Command.model_construct(command=line)
        return defined.model_copy(update=own.on_top_of(defined)) if own and trusted else defined


def parse_operator(data: Mapping[str, Any], source: str | None = None) -> Operator:
    return validated(Operator, data, source)


def load_operator() -> Operator:
    """Read afresh each time, so that an edit needs no restart."""
    path = Path(settings.DATA_DIR) / FILE_NAME
    return _operator_in(read_text(path) if path.exists() else "", str(path))


@lru_cache(maxsize=4)
def _operator_in(text: str, source: str) -> Operator:
    """Each run of an experiment asks several times, and parsing takes far longer than reading."""
    return parse_operator(parse_toml(text, source), source)


def _require(noun: str, name: str, defined: Mapping[str, object]) -> None:
    """The name may have gone since the run was queued, and must not then be run as a command line."""
    if problems := list(undefined_name("", noun, name, defined)):
        raise SpecError(problems)


def undefined_name(field: str, noun: str, name: str, defined: Mapping[str, object]) -> Iterator[Problem]:
    if name not in defined:
        fix = (
            f"use one of: {', '.join(defined)}"
            if defined
            else f"ask them to add [{noun}s.NAME] to {FILE_NAME}"
        )
        yield Problem(field, f"{name!r:.80} is not a {noun} that the operator has defined; {fix}")
