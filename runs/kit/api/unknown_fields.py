"""Refuses the fields of a request's body that a serializer would drop without a word."""

from collections.abc import Iterator, Mapping
from itertools import islice

from rest_framework.serializers import ListSerializer, Serializer

from runs.spec.errors import MOST_PROBLEMS_SHOWN, Problem, SpecError, suggest


def refuse_unknown_fields(serializer: object, body: object) -> None:
    if problems := list(islice(_unknown(serializer, body, ""), MOST_PROBLEMS_SHOWN)):
        raise SpecError(problems)


def _unknown(serializer: object, data: object, path: str) -> Iterator[Problem]:
    if isinstance(serializer, ListSerializer) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from _unknown(serializer.child, item, f"{path}[{index}]")
    elif isinstance(serializer, Serializer) and isinstance(data, Mapping):
        known = {name: field for name, field in serializer.fields.items() if not field.read_only}
        for name, value in data.items():
            place = f"{path}.{name:.80}".removeprefix(".")
            if name in known:
                yield from _unknown(known[name], value, place)
            else:
                fix = suggest(name, known) if known else "this request takes no fields"
                yield Problem(place, f"unknown field; {fix}")
