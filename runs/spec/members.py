"""The `[[members]]` tables of a run spec."""

import re
import shlex
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from boards.names import name_problem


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
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "The address enters the record, so it cannot hold a password or a query. "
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


class ModelChoice(Table):
    """A model and how to call it. Members, judges and the operator's `[models.NAME]` share these fields."""

    model: str = Field(min_length=1, max_length=300)
    base_url: Annotated[str, AfterValidator(endpoint_url)] | None = None
    api_key_env: VariableName | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: Chance | None = None
    max_tokens: int | None = Field(None, gt=0, le=10_000_000)
    seed: int | None = Field(None, ge=0, lt=2**32)

    def sampling(self) -> dict[str, Any]:
        return self.model_dump(include={"temperature", "top_p", "max_tokens", "seed"}, exclude_none=True)


class Seat(Table):
    name: MemberName
    persona: str = ""


class ModelSpec(ModelChoice, Seat):
    kind: Literal["model"] = "model"
    tools: bool = False


class CommandSpec(Seat):
    kind: Literal["command"] = "command"
    command: CommandLine
    """A shell command line, or the name of one of the operator's `[commands]`."""
    pass_env: VariableNames = ()
    """Variables that the command inherits, beyond the few harmless ones that every command gets."""


class PythonSpec(Seat):
    kind: Literal["python"] = "python"
    callable: Annotated[str, AfterValidator(_import_path)]


class ExternalSpec(Seat):
    kind: Literal["external"] = "external"


class ScriptSpec(Seat):
    kind: Literal["script"] = "script"
    replies: tuple[str, ...]


class QuoterSpec(Seat):
    kind: Literal["quoter"] = "quoter"
    tag: str = Field("A", max_length=100)


class SimulatedSpec(Seat):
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


MemberSpec = Annotated[
    ModelSpec | CommandSpec | PythonSpec | ExternalSpec | ScriptSpec | QuoterSpec | SimulatedSpec,
    Field(discriminator="kind"),
]


SPEC_OF_KIND: dict[str, type[Seat]] = {
    table.model_fields["kind"].default: table for table in get_args(get_args(MemberSpec)[0])
}
