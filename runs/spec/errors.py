"""What is wrong with a spec, said so that its author can fix it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from runs.spec.members import SPEC_OF_KIND, MemberSpec

MOST_PROBLEMS_SHOWN = 20

_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list in square brackets",
    "tuple_type": "a list in square brackets",
    "dict_type": "a table of fields",
    "model_type": "a table of fields",
    "model_attributes_type": "a table of fields",
}


@dataclass(frozen=True, slots=True)
class Problem:
    field: str
    """As in `members[1].model`. Empty when the problem concerns the whole file."""
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class SpecError(Exception):
    def __init__(self, problems: Iterable[Problem], source: str | None = None) -> None:
        self.problems = list(problems)
        self.source = source
        super().__init__(self.problems, source)

    def __str__(self) -> str:
        prefix = f"{self.source}: " if self.source else ""
        lines = [f"{prefix}{problem}" for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if (more := len(self.problems) - len(lines)) > 0:
            lines.append(f"and {more} more")
        return "\n".join(lines)


def suggest(typed: object, choices: Iterable[str]) -> str:
    """The fix for a name that is not among the choices."""
    choices = list(choices)
    close = get_close_matches(str(typed)[:100].lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from: {', '.join(choices)}"


def validated[T: BaseModel](
    model: type[T], data: Mapping[str, Any], source: str | None = None, *, context: object = None
) -> T:
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        raise SpecError(problems_in(error, model), source) from None
    except SpecError as error:
        raise SpecError(error.problems, source) from None


def problems_in(error: ValidationError, model: type[BaseModel]) -> list[Problem]:
    """Pydantic's findings about `model`, in the words of a spec file."""
    return list(dict.fromkeys(_problem(details, model) for details in error.errors()))


def _problem(details: ErrorDetails, model: type[BaseModel]) -> Problem:
    field, table = _locate(details["loc"], model)
    if details["type"].startswith("union_tag"):
        field += ".kind"
    return Problem(field, _message(details, table))


def _message(details: ErrorDetails, table: type[BaseModel]) -> str:
    kind, context, given = details["type"], details.get("ctx", {}), details["input"]
    match kind:
        case "extra_forbidden":
            return f"unknown field; {suggest(details['loc'][-1], table.model_fields)}"
        case "missing" | "union_tag_not_found":
            return "is required; add it"
        case "literal_error":
            return _not_a_choice(given, context["expected"])
        case "union_tag_invalid":
            return _not_a_choice(context["tag"], context["expected_tags"])
        case "value_error":
            return str(context["error"])
        case _ if kind in _EXPECTED:
            return f"must be {_EXPECTED[kind]}, not {given!r:.60}"
        case _:
            return details["msg"].replace("Input should", "must").replace(" after validation", "")


def _not_a_choice(given: object, quoted_choices: str) -> str:
    choices = quoted_choices.split("'")[1::2]
    return f"{given!r:.60} is not known; {suggest(given, choices)}"


def _locate(location: Sequence[int | str], model: type[BaseModel]) -> tuple[str, type[BaseModel]]:
    """The field's path without the tags that pydantic puts in for unions, and the table that holds it."""
    path, table, inner = "", model, [model]
    named = False
    for step in location:
        if isinstance(step, int):
            path += f"[{step}]"
        elif named:
            path, named = f"{path}.{step}", False
        elif len(inner) > 1:
            inner = [option for option in inner if _kind_of(option) == step] or inner[:1]
        elif inner:
            path, table = f"{path}.{step}", inner[0]
            field = table.model_fields.get(step)
            inner = list(_tables_in(field.annotation)) if field else []
            named = field is not None and get_origin(field.annotation) is dict
    return path.removeprefix("."), table


def _kind_of(model: type[BaseModel]) -> object:
    field = model.model_fields.get("kind")
    return next(iter(get_args(field.annotation)), None) if field else None


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    annotation = getattr(annotation, "__value__", annotation)
    if annotation is MemberSpec:
        yield from SPEC_OF_KIND.values()
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)
