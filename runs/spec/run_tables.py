"""The tables inside a run spec: `[vote]`, `[limits]` and `[judge]`."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from boards.votes import VoteRule, normalise_answer
from runs.spec.field_types import (
    Answer,
    Positive,
    Text,
    positive_count,
)
from runs.spec.members import ModelChoice


class FrozenTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class VoteSpec(FrozenTable):
    options: Annotated[list[Answer], Field(min_length=1, max_length=1000)] | None = None
    aliases: Annotated[list[Text], Field(max_length=1000)] | None = None
    """Another name for each option, such as the text of each lettered choice."""
    type: Literal["text", "number", "math"] = "text"
    gold: Answer | None = None
    read: Literal["first-line", "last-line", "answer", "boxed", "letter"] | None = None
    """Where a post's vote is. A stored spec without it is read by its first line."""
    pattern: Annotated[str, Field(min_length=1, max_length=1000)] | None = None

    @model_validator(mode="after")
    def _an_alias_for_each_option(self) -> Self:
        if self.aliases and len(self.aliases) != len(self.options or ()):
            raise ValueError("needs as many aliases as options, in the same order")
        return self

    def rule(self, edition: int) -> VoteRule:
        options, aliases = tuple(self.options or ()), tuple(self.aliases or ())
        return VoteRule(self.type, options, aliases, self.read or "first-line", self.pattern, reader=edition)

    def normalise(self, answer: str, edition: int) -> str | None:
        return normalise_answer(answer, VoteRule(type=self.type, reader=edition))


class Limits(FrozenTable):
    max_posts: Positive | None = None
    max_post_chars: Positive | None = None
    max_posts_per_member: Positive | None = None
    max_refusals: Positive | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _never_unlimited(cls, value: object) -> int:
        return positive_count(value)

    @model_serializer(mode="wrap")
    def _only_those_set(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would replace the fields in the JSON schema.
        return {field: value for field, value in dump(self).items() if value is not None}


class JudgeSpec(ModelChoice):
    """A model that verifies a goal run, with a fresh context each time."""

    criteria: Text = ""
