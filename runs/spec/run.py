"""The run spec: one validated shape for files, the API and the form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    WithJsonSchema,
    field_validator,
    model_serializer,
    model_validator,
)

from boards.keys import KEY_FORM, is_key
from boards.rules import Caps
from boards.votes import VoteRule, normalise_answer
from runs.formats.typed_float import TypedFloat
from runs.spec.errors import Problem, SpecError, suggest, validated
from runs.spec.harness import HARNESS_MODES, LARGEST_SEED, Initiation, Policy, Routing, Termination
from runs.spec.members import AnyMember, ModelChoice
from runs.spec.modes import POLICY_FIELDS, Mode, mode_named, modes_with_field, startable_modes
from runs.spec.rules import conflicts_in
from runs.spec.until import LARGEST_COUNT, Until, parse_duration, parse_until

__all__ = ["JudgeSpec", "Limits", "Problem", "RunSpec", "SpecError", "VoteSpec", "parse_spec"]


def _as_typed(value: object) -> object:
    if isinstance(value, TypedFloat):
        return value.typed
    return str(value) if type(value) in (int, float) else value


def _duration(value: object) -> str:
    text = f"{value}s" if isinstance(value, int | float) else str(value)
    parse_duration(text)
    return text


def _positive(value: object) -> int:
    if type(value) is not int or not 0 < value <= LARGEST_COUNT:
        raise ValueError(
            f"must be a whole number above zero, not {value!r:.60}; leave it out for the default"
        )
    return value


def _seed(value: object) -> int:
    if type(value) is not int or not 0 <= value <= LARGEST_SEED:
        raise ValueError(f"must be a whole number from 0 to {LARGEST_SEED}, not {value!r:.60}")
    return value


def _key(name: str) -> str:
    if not is_key(name):
        raise ValueError(f"must be {KEY_FORM}")
    return name


def _startable(mode: object) -> object:
    if not isinstance(mode, str) or mode not in startable_modes():
        raise ValueError(f"{mode!r:.60} is not known; {suggest(mode, startable_modes())}")
    return mode


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character; remove it")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=1_000_000), AfterValidator(_storable)
]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096), AfterValidator(_storable)
]
Answer = Annotated[Line, BeforeValidator(_as_typed)]
Duration = Annotated[str, BeforeValidator(_duration)]
ModeName = Annotated[
    str, BeforeValidator(_startable), WithJsonSchema({"type": "string", "enum": list(startable_modes())})
]
Key = Annotated[Answer, AfterValidator(_key)]
Positive = Annotated[int, BeforeValidator(_positive)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class VoteSpec(_Table):
    options: Annotated[list[Answer], Field(min_length=1, max_length=1000)] | None = None
    type: Literal["text", "number"] = "text"
    gold: Answer | None = None

    def normalise(self, answer: str) -> str | None:
        return normalise_answer(answer, VoteRule(type=self.type))


class Limits(_Table):
    max_posts: Positive | None = None
    max_post_chars: Positive | None = None
    max_posts_per_member: Positive | None = None
    max_refusals: Positive | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _never_unlimited(cls, value: object) -> int:
        return _positive(value)

    @model_serializer(mode="wrap")
    def _only_those_set(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would replace the fields in the JSON schema.
        return {field: value for field, value in dump(self).items() if value is not None}


class JudgeSpec(ModelChoice):
    """A model that verifies a goal run, with a fresh context each time."""

    criteria: Text = ""


class RunSpec(_Table):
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
    folder: Line | None = None
    """Where commands run when there is no workspace. Reading a spec file sets it to that file's folder."""

    initiation_policy: Initiation | None = None
    termination_policy: Termination | None = None
    policy_seed: Annotated[int, BeforeValidator(_seed)] | None = None
    harness_mode: str | None = None
    routing: Routing | None = None
    workspace: Line | None = None
    copy_workspace: bool = False
    judge: JudgeSpec | None = None
    check_every: Duration | None = None
    check_timeout: Duration = "10m"

    @model_validator(mode="before")
    @classmethod
    def _null_means_unset(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {field: v for field, v in data.items() if v is not None or field not in cls.model_fields}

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
    def _fields_fit_together(self) -> Self:
        # Not a ValueError, so pydantic passes it on whole, with a field for each problem.
        if problems := conflicts_in(self):
            raise SpecError(problems)
        return self

    @model_serializer(mode="wrap")
    def _only_fields_of_this_mode(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        foreign = modes_with_field().keys() - set(self.declared.fields)
        return {field: value for field, value in dump(self).items() if field not in foreign}

    @property
    def declared(self) -> Mode:
        """What its mode declares."""
        return mode_named(self.mode)

    @property
    def roster(self) -> tuple[str, ...] | None:
        return tuple(member.name for member in self.members) or None

    @property
    def vote_rule(self) -> VoteRule | None:
        if self.vote is not None:
            return VoteRule(options=tuple(self.vote.options or ()), type=self.vote.type)
        return VoteRule() if self.declared.asks_for_votes or self.conditions.agreed else None

    @property
    def gold(self) -> str | None:
        return self.vote.normalise(self.vote.gold) if self.vote and self.vote.gold else None

    @property
    def caps(self) -> Caps:
        caps = Caps()
        if self.declared.lockstep:
            caps = replace(
                caps,
                max_posts=max(caps.max_posts, 1 + len(self.members) * self.rounds),
                max_posts_per_member=max(caps.max_posts_per_member, self.rounds),
            )
        return replace(caps, **self.limits.model_dump())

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
    return validated(RunSpec, data, source)
