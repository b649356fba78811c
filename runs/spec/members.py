"""The `[[members]]` tables of a run spec."""

import re
import shlex
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    JsonValue,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic_core import CoreSchema

from boards.names import name_problem
from runs.spec.confinement import Confinement
from runs.spec.extra_body import checked_extra_body
from runs.spec.kinds import Kind
from runs.spec.templates import MOST_VARIABLES, variables_in


def _allowed_name(name: str) -> str:
    if problem := name_problem(name):
        raise ValueError(problem)
    return name


def endpoint_url(url: str) -> str:
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or not url.isprintable()
    ):
        raise ValueError("Give the server's whole address, such as http://127.0.0.1:8080/v1.")
    has_other_query = parts.query and not re.fullmatch(r"api-version=[\w.-]{1,40}", parts.query)
    if "@" in parts.netloc or has_other_query or parts.fragment:
        raise ValueError(
            "The address enters the record, so it cannot hold a password, or a query other than api-version. "
            "Put the key in an environment variable and name that in api_key_env."
        )
    return url


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name):
        raise ValueError("Give the name of an environment variable, such as MY_API_KEY, and not its value.")
    return name


def _a_list(names: object) -> object:
    """The usual message would repeat the value, which here may be a key."""
    if not isinstance(names, list | tuple):
        raise ValueError('Give a list of names, such as ["MY_API_KEY"].')
    return names


def _command_line(line: str) -> str:
    if "\0" in line or not shlex.split(line, comments=True):
        raise ValueError("Give a command line, such as 'python agent.py'.")
    return line


def _import_path(path: str) -> str:
    module, _, attribute = path.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise ValueError("Write it as package.module:callable.")
    return path


def _template(template: str) -> str:
    if "\0" in template:
        raise ValueError("holds a NUL character; remove it")
    if len(variables_in(template)) > MOST_VARIABLES:
        raise ValueError(f"uses variables more than {MOST_VARIABLES} times; remove some")
    return template


def _rounds(rounds: object) -> object:
    if not isinstance(rounds, list | tuple) or not all(type(each) is int and each > 0 for each in rounds):
        raise ValueError("must be a list of rounds, counted from 1, such as [1, 3]")
    return tuple(sorted(set(rounds)))


def _occasions(speaks: object) -> object:
    if isinstance(speaks, list | tuple) and speaks:
        return _rounds(speaks)
    if speaks not in ("always", "last"):
        raise ValueError(f'must be "always", "last" or a list of rounds such as [1, 3], not {speaks!r:.60}')
    return speaks


Template = Annotated[str, Field(max_length=100_000), AfterValidator(_template)]
MemberName = Annotated[str, AfterValidator(_allowed_name)]
VariableName = Annotated[str, AfterValidator(_variable_name)]
VariableNames = Annotated[tuple[VariableName, ...], BeforeValidator(_a_list)]
CommandLine = Annotated[str, AfterValidator(_command_line)]
Chance = Annotated[float, Field(ge=0, le=1)]


class Table(BaseModel):
    # A key pasted into the wrong field must not come back in the error.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True
    )


SENT_FIELDS = ("temperature", "top_p", "max_tokens", "seed", "reasoning_effort", "extra_body")
"""The fields of a `ModelChoice` that go into the request."""
CEILING_FIELDS = ("rpm", "tpm", "max_connections")
SERVER_FIELDS = ("base_url", "api_key_env", *CEILING_FIELDS)
"""Those that belong to the server, and not to the model."""
MODEL_WEB_FIELDS = ("model", *SENT_FIELDS, "price")
"""Those that a spec from the web may set. A ceiling would bind everybody's calls, so it is not among them."""

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Dollars = Annotated[float, Field(ge=0, le=1_000_000)]
Ceiling = Annotated[int, Field(gt=0, le=10**12)]


class PriceSpec(Table):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars


class ModelChoice(Table):
    """A model and how to call it. Members, judges and the operator's `[models.NAME]` share these fields."""

    model: str = Field(min_length=1, max_length=300)
    base_url: Annotated[str, AfterValidator(endpoint_url)] | None = None
    api_key_env: VariableName | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: Chance | None = None
    max_tokens: int | None = Field(None, gt=0, le=10_000_000)
    seed: int | None = Field(None, ge=0, lt=2**32)
    reasoning_effort: Effort | None = None
    extra_body: Annotated[dict[str, JsonValue], AfterValidator(checked_extra_body)] | None = None
    price: PriceSpec | None = None
    rpm: Ceiling | None = None
    tpm: Ceiling | None = None
    max_connections: Ceiling | None = None

    def sampling(self) -> dict[str, Any]:
        """Returns the settings that are sent with each call."""
        return self.model_dump(include=set(SENT_FIELDS), exclude_none=True)


class Prompts(Table):
    """Templates that are sent word for word. One that is left out is worded by Swarmboard."""

    system: Template | None = None
    first: Annotated[Template, Field(min_length=1)] | None = None
    next: Annotated[Template, Field(min_length=1)] | None = None
    post: Annotated[Template, Field(min_length=1)] | None = None
    retry: Template | None = None

    def given(self) -> dict[str, str]:
        return {name: template for name, template in self if template is not None}


PLACE_FIELDS = ("reads", "votes", "speaks", "muted")
"""The fields that give a member its place in the design. They reach its replies only through its prompt."""


class MemberSpec(Table):
    """The fields that every kind has. A spec from the web may set them all."""

    declared: ClassVar[Kind] = Kind()

    name: MemberName
    kind: str
    persona: str = ""
    count: int | None = Field(None, gt=0, strict=True)
    """Stands for that many members. A stored spec has them written out."""
    reads: tuple[str, ...] | None = None
    votes: bool = True
    speaks: Annotated[Literal["always", "last"] | tuple[int, ...], BeforeValidator(_occasions)] = "always"
    muted: Annotated[tuple[int, ...], BeforeValidator(_rounds)] = ()
    """The rounds in which its posts are handed to nobody."""
    prompts: Prompts | None = None

    @model_serializer(mode="wrap")
    def _only_places_given(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would replace the fields in the JSON schema.
        left_out = set(PLACE_FIELDS) - self.model_fields_set
        return {field: value for field, value in dump(self).items() if field not in left_out}

    @property
    def speaks_last(self) -> bool:
        return self.speaks == "last"

    def speaks_in(self, round: int) -> bool:
        return self.speaks == "always" if isinstance(self.speaks, str) else round in self.speaks


SPEC_OF_KIND: dict[str, type[MemberSpec]] = {}


def register_kind[Spec: MemberSpec](table: type[Spec]) -> type[Spec]:
    """Makes a kind known. It must come before the first spec is read."""
    SPEC_OF_KIND[table.model_fields["kind"].default] = table
    return table


def kind_of(member: Mapping[str, Any]) -> Kind:
    """Returns what the kind of a stored member table declares. An imported log's speakers have no kind."""
    return SPEC_OF_KIND.get(str(member.get("kind")), MemberSpec).declared


def _any_registered_kind(_annotation: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    tables = reduce(or_, SPEC_OF_KIND.values())
    return handler.generate_schema(Annotated[tables, Field(discriminator="kind")])


AnyMember = Annotated[MemberSpec, GetPydanticSchema(_any_registered_kind)]


@register_kind
class ModelSpec(ModelChoice, MemberSpec):
    declared = Kind(
        builder="runs.members.model.build",
        web_fields=(*MODEL_WEB_FIELDS, "tools"),
        named_by_operator="model",
        calls_model=True,
    )

    kind: Literal["model"] = "model"
    tools: bool = False


@register_kind
class CommandSpec(MemberSpec, Confinement):
    declared = Kind(
        builder="runs.members.command.build",
        web_fields=("command",),
        named_by_operator="command",
        runs_program=True,
        gets_token=True,
    )

    kind: Literal["command"] = "command"
    command: CommandLine
    """A shell command line, or the name of one of the operator's `[commands]`."""
    pass_env: VariableNames = ()
    """Variables that the command inherits, beyond the few harmless ones that every command gets."""


@register_kind
class PythonSpec(MemberSpec):
    declared = Kind(builder="runs.members.python.build", runs_program=True)

    kind: Literal["python"] = "python"
    callable: Annotated[str, AfterValidator(_import_path)]


@register_kind
class ExternalSpec(MemberSpec):
    declared = Kind(web_fields=(), external=True)

    kind: Literal["external"] = "external"


@register_kind
class ScriptSpec(MemberSpec):
    declared = Kind(builder="runs.members.script.build", web_fields=("replies",))

    kind: Literal["script"] = "script"
    replies: tuple[str, ...]


@register_kind
class QuoterSpec(MemberSpec):
    declared = Kind(builder="runs.members.quoter.build", web_fields=("tag",))

    kind: Literal["quoter"] = "quoter"
    tag: str = Field("A", max_length=100)


@register_kind
class SimulatedSpec(MemberSpec):
    declared = Kind(
        builder="runs.members.simulated.build",
        web_fields=("seed", "belief", "accuracy", "pull", "arguments", "pace"),
        simulated=True,
    )

    kind: Literal["simulated"] = "simulated"
    seed: int = Field(0, ge=0, lt=2**32)
    belief: str | None = Field(None, min_length=1, max_length=200)
    """Its first vote. Without one, it draws one."""
    accuracy: Chance = 0.6
    """The chance that a drawn belief is the gold answer."""
    pull: Chance = 0.5
    """How much its peers count against its own belief: at 0 it never moves, at 1 it follows the rest."""
    arguments: dict[str, tuple[str, ...]] = {}
    """Sentences that it may use in favour of each answer."""
    pace: float = Field(0, ge=0, le=600)
    """About how many seconds a turn takes."""

    @model_validator(mode="after")
    def _belief_is_one_line(self) -> Self:
        if self.belief is not None and len(self.belief.strip().splitlines()) != 1:
            raise ValueError("A belief is an answer on one line.")
        return self
