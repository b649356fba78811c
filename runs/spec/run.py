"""The run spec: one validated shape for files, the API and the form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from boards.decisions import PLURALITY
from boards.rules import Caps
from boards.votes import VoteRule, is_mathematics, pattern_problem
from runs.spec.confinement import Confinement, Paths, Patterns
from runs.spec.design_rules import prompt_problems
from runs.spec.errors import Problem, SpecError, suggest, validated
from runs.spec.field_types import (
    DecisionRule,
    Duration,
    Key,
    ModeName,
    Positive,
    Seed,
    ShortText,
    TaskValue,
    Text,
    as_typed,
)
from runs.spec.harness import HARNESS_MODES, Initiation, Policy, Routing, Termination
from runs.spec.members import AnyMember, MemberSpec, Prompts
from runs.spec.modes import DESIGN_FIELDS, POLICY_FIELDS, Mode, mode_named, modes_with_field
from runs.spec.rules import conflicts_in
from runs.spec.run_tables import FrozenTable, JudgeSpec, Limits, VoteSpec
from runs.spec.shorthand import written_out
from runs.spec.task_values import with_own_task
from runs.spec.until import Until, parse_duration, parse_until

__all__ = ["JudgeSpec", "Limits", "Problem", "RunSpec", "SpecError", "VoteSpec", "parse_spec", "stored_spec"]

DRIVEN_POST_CHARS = 20_000
POSTS_A_TURN = 2
"""What the default caps allow for: a result, and one further post such as a claim of a key."""

_STORED_IF_GIVEN = (*DESIGN_FIELDS, "decide", "edition", "task", "uses_gold")
_SHAPE_ONLY = {"shape_only": True}


class RunSpec(FrozenTable):
    name: Annotated[Text, Field(max_length=200)] = ""
    mode: ModeName = "swarm"
    goal: Text = ""
    rounds: Annotated[Positive, Field(le=100_000)] = 3
    until: Annotated[list[Text], Field(max_length=50)] | None = None
    peers: bool = True
    turn_timeout: Duration = "10m"
    vote: VoteSpec | None = None
    limits: Limits = Limits()
    keys: Annotated[list[Key], Field(min_length=1, max_length=10_000)] | None = None
    max_keys_per_member: Positive | None = None
    members: list[AnyMember] = []
    folder: ShortText | None = None
    """Where commands run when there is no workspace. Reading a spec file sets it to that file's folder."""

    protocol: ShortText | None = None
    topology: Literal["full", "ring", "star", "none"] = "full"
    order: Literal["together", "in-turn", "shuffled"] = "together"
    window: Annotated[int, Field(ge=0, le=100_000, strict=True)] | None = None
    anonymous: bool = False
    seed: Seed = 0
    """Of a shuffled order and of aliases."""
    decide: DecisionRule = PLURALITY
    prompts: Prompts | None = None
    task: dict[ShortText, TaskValue] = {}
    uses_gold: bool = False
    """Set when a template gives the gold answer to a member."""
    edition: Annotated[int, Field(ge=1, le=2, strict=True)] = 1
    """Which default prompts, caps and reader it has. A new spec is given the newest; 0.1.0 stored none."""

    initiation_policy: Initiation | None = None
    termination_policy: Termination | None = None
    policy_seed: Seed | None = None
    harness_mode: str | None = None
    routing: Routing | None = None
    workspace: ShortText | None = None
    copy_workspace: bool = False
    protect: Patterns | None = None
    """Files of the workspace that members cannot change, besides those on the check's command line."""
    hidden: Paths | None = None
    """Files that commands cannot read, besides the specs and task files in `folder`."""
    check: Confinement | None = None
    """What the run's check, and an experiment's grader, may reach."""
    judge: JudgeSpec | None = None
    check_every: Duration | None = None
    check_timeout: Duration = "10m"

    @model_validator(mode="before")
    @classmethod
    def _null_means_unset(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {field: v for field, v in data.items() if v is not None or field not in cls.model_fields}

    @model_validator(mode="before")
    @classmethod
    def _mathematics_is_compared_by_value(cls, data: Any) -> Any:
        """Gives `vote.type` its default, so that 12 is not wrong against a gold of 12.0."""
        vote = data.get("vote") if isinstance(data, Mapping) and data.get("edition", 1) != 1 else None
        if not isinstance(vote, Mapping) or "type" in vote or vote.get("options"):
            return data
        gold = as_typed(vote.get("gold"))
        return (
            {**data, "vote": {**vote, "type": "math"}}
            if isinstance(gold, str) and is_mathematics(gold)
            else data
        )

    @field_validator("until")
    @classmethod
    def _conditions_are_readable(cls, until: list[str]) -> list[str]:
        parse_until(until)
        return until

    @field_validator("harness_mode")
    @classmethod
    def _harness_mode_exists(cls, name: str) -> str:
        if name not in HARNESS_MODES:
            raise ValueError(f"{name!r:.60} is not known; {suggest(name, HARNESS_MODES)}")
        return name

    @model_validator(mode="after")
    def _fields_fit_together(self, info: ValidationInfo) -> Self:
        # Not a ValueError, so pydantic passes it on whole, with a field for each problem.
        if info.context != _SHAPE_ONLY and (problems := conflicts_in(self)):
            raise SpecError(problems)
        return self

    @model_serializer(mode="wrap")
    def _only_fields_of_this_mode(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        foreign = modes_with_field().keys() - set(self.declared.fields)
        left_out = foreign | (set(_STORED_IF_GIVEN) - self.model_fields_set)
        return {field: value for field, value in dump(self).items() if field not in left_out}

    @property
    def declared(self) -> Mode:
        """What its mode declares."""
        return mode_named(self.mode)

    @property
    def roster(self) -> tuple[str, ...] | None:
        return tuple(member.name for member in self.members) or None

    @property
    def voters(self) -> list[str]:
        return [member.name for member in self.members if member.votes]

    @property
    def ends_on_agreement(self) -> bool:
        """Whether the run stops as soon as its voters agree. One voter among others agrees with nobody."""
        if not self.declared.has_rounds:
            return self.conditions.agreed
        has_company = len(self.voters) > 1 or len(self.members) == 1
        waits_for_a_voter = any(member.votes and member.speaks_last for member in self.members)
        return self.conditions.agreed and has_company and not waits_for_a_voter

    @property
    def topology_in_force(self) -> str:
        return self.topology if self.peers else "none"

    def prompts_of(self, member: MemberSpec) -> dict[str, str]:
        """Returns the templates in force for a member: the run's, with its own on top."""
        tables = filter(None, [self.prompts, member.prompts])
        return {name: template for table in tables for name, template in table.given().items()}

    @property
    def vote_rule(self) -> VoteRule | None:
        if self.vote is not None:
            return self.vote.rule(self.edition)
        needs_votes = self.declared.asks_for_votes or self.conditions.agreed or self.decide != PLURALITY
        return VoteRule(reader=self.edition) if needs_votes else None

    @property
    def gold(self) -> str | None:
        return self.vote.normalise(self.vote.gold, self.edition) if self.vote and self.vote.gold else None

    @property
    def caps(self) -> Caps:
        return replace(self._default_caps(), **self.limits.model_dump())

    def _default_caps(self) -> Caps:
        """A run whose members are driven has room for real replies, in every round that it may have."""
        caps = Caps()
        if self.edition > 1 and self.declared.gives_turns:
            caps = replace(caps, max_post_chars=DRIVEN_POST_CHARS)
        if self.declared.lockstep:
            posts_each = self.rounds
        elif self.edition > 1 and self.declared.has_rounds:
            posts_each = POSTS_A_TURN * self.rounds
        else:
            return caps
        return replace(
            caps,
            max_posts=max(caps.max_posts, 1 + len(self.members) * posts_each),
            max_posts_per_member=max(caps.max_posts_per_member, posts_each),
        )

    @property
    def turn_seconds(self) -> float:
        return parse_duration(self.turn_timeout)

    @property
    def check_seconds(self) -> float:
        return parse_duration(self.check_timeout)

    @property
    def check_every_seconds(self) -> float | None:
        return parse_duration(self.check_every) if self.check_every else None

    @property
    def conditions(self) -> Until:
        return self.declared.defaults(parse_until(self.until or ()), self.until == [])

    @property
    def has_program_members(self) -> bool:
        return any(member.declared.runs_program for member in self.members)

    @property
    def has_verifier(self) -> bool:
        return bool(self.judge or self.conditions.check)

    @property
    def policy(self) -> Policy:
        """The policies in force: the harness mode's, or those given, or the defaults."""
        if self.harness_mode:
            return HARNESS_MODES[self.harness_mode].policy
        return Policy(**{field: value for field in POLICY_FIELDS if (value := getattr(self, field))})


def parse_spec(data: Mapping[str, Any], source: str | None = None) -> RunSpec:
    """Reads a new spec: its shorthand is written out, and its task's values are filled in."""
    return _new_spec(data, source, tasks_have_gold=None)


def parse_arm(data: Mapping[str, Any], *, tasks_have_gold: bool) -> RunSpec:
    """Reads the spec that an experiment's runs share. Each task's values are filled in later."""
    return _new_spec(data, None, tasks_have_gold)


def stored_spec(data: Mapping[str, Any], source: str | None = None) -> RunSpec:
    """Reads a spec that was stored or frozen, or one made from it. It gets none of today's defaults."""
    return validated(RunSpec, data, source)


def _new_spec(data: Mapping[str, Any], source: str | None, tasks_have_gold: bool | None) -> RunSpec:
    written = validated(RunSpec, data, source, context=_SHAPE_ONLY)
    has_gold = bool(tasks_have_gold or (written.vote and written.vote.gold))
    if written.protocol and not written.declared.has_design:
        raise SpecError(
            [Problem("protocol", f"has no meaning in {written.mode} mode; use mode swarm")], source
        )
    origins: list[int] = []
    try:
        given = {field: _as_given(getattr(written, field)) for field in written.model_fields_set}
        # A gold answer is no reason to ask for votes where none is asked for.
        full, origins = written_out(given, has_gold=has_gold and written.vote_rule is not None)
        spec = stored_spec(with_own_task(full) if tasks_have_gold is None else full)
        if problems := [*prompt_problems(spec), *_pattern_problems(spec)]:
            raise SpecError(problems)
    except SpecError as error:
        raise SpecError(
            dict.fromkeys(_as_written(each, origins) for each in error.problems), source
        ) from None
    return spec


def _pattern_problems(spec: RunSpec) -> list[Problem]:
    problem = spec.vote and spec.vote.pattern and pattern_problem(spec.vote.pattern)
    return [Problem("vote.pattern", problem)] if problem else []


def _as_given(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_given(item) for item in value]
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_unset=True, exclude_none=True)
    return value


def _as_written(problem: Problem, origins: Sequence[int]) -> Problem:
    """Names the member's table as the spec has it, before any count was written out."""
    field = re.sub(r"(?<=^members\[)\d+", lambda index: str(origins[int(index[0])]), problem.field)
    return Problem(field, problem.message)
