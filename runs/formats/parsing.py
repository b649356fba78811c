"""Checks a JSON value from a file against the shape that its reader expects."""

from typing import Any

from pydantic import BaseModel, ValidationError

from runs.formats.files import BadFile


def parse[T: BaseModel](model: type[T], value: Any, place: str) -> T:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        where = ".".join(str(step)[:40] for step in problem["loc"])
        cause = "should be a JSON object" if problem["type"] == "model_type" else problem["msg"].lower()
        raise BadFile(f"{place}: {f'`{where}`: ' if where else ''}{cause}") from None
