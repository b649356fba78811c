"""The kinds of value that a spec's fields hold, each with its check."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints, WithJsonSchema

from boards.decisions import MEMBER_PREFIX, RULES, deciding_member
from boards.keys import KEY_FORM, is_key
from runs.formats.typed_float import TypedFloat
from runs.spec.errors import suggest
from runs.spec.harness import LARGEST_SEED
from runs.spec.modes import startable_modes
from runs.spec.until import LARGEST_COUNT, parse_duration


def as_typed(value: object) -> object:
    if isinstance(value, TypedFloat):
        return value.typed
    return str(value) if type(value) in (int, float) else value


def _duration(value: object) -> str:
    text = f"{value}s" if isinstance(value, int | float) else str(value)
    parse_duration(text)
    return text


def positive_count(value: object) -> int:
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


def _decision_rule(rule: str) -> str:
    if rule not in RULES and deciding_member(rule) is None:
        raise ValueError(f"{rule!r:.60} is not known; {suggest(rule, [*RULES, f'{MEMBER_PREFIX}NAME'])}")
    return rule


def _task_value(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(str(_task_value(item)) for item in value)
    return str(value).lower() if isinstance(value, bool) else as_typed(value)


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character; remove it")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=1_000_000), AfterValidator(_storable)
]
ShortText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096), AfterValidator(_storable)
]
Answer = Annotated[ShortText, BeforeValidator(as_typed)]
Duration = Annotated[str, BeforeValidator(_duration)]
ModeName = Annotated[
    str, BeforeValidator(_startable), WithJsonSchema({"type": "string", "enum": list(startable_modes())})
]
Key = Annotated[Answer, AfterValidator(_key)]
Positive = Annotated[int, BeforeValidator(positive_count)]
Seed = Annotated[int, BeforeValidator(_seed)]
TaskValue = Annotated[Text, BeforeValidator(_task_value)]
DecisionRule = Annotated[str, AfterValidator(_decision_rule)]
