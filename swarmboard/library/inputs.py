"""Turns a spec that was written in Python into the plain data that a spec file holds."""

import os
import sys
from collections.abc import Callable, Mapping
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from runs.spec.errors import Problem, SpecError
from swarmboard.library.given import name_of, path_of
from swarmboard.library.session import in_notebook

type Spec = Mapping[str, Any] | str | os.PathLike[str]


def plain_spec(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Functions become import paths, and a DataFrame its rows. Paths and NumPy's values become plain."""
    return {field: _plain(value, str(field)) for field, value in spec.items()}


def spec_path(spec: object) -> Path:
    if not isinstance(spec, str | os.PathLike):
        raise TypeError(f"A spec is a dict, or the path of a TOML file, not a {type(spec).__name__}.")
    return Path(spec)


def progress_console(shown: bool) -> Console:
    """A notebook gets plain lines, which need no widget and can still be read once it has been saved."""
    stream = sys.stdout if in_notebook() else sys.stderr
    return Console(
        file=stream if shown else StringIO(),
        force_jupyter=False,
        force_terminal=False if in_notebook() or not shown else None,
        highlight=False,
        markup=False,
        emoji=False,
        soft_wrap=True,
    )


def _plain(value: Any, field: str) -> Any:
    if isinstance(value, Mapping):
        is_python_member = field == "members" and "callable" in value
        return plain_spec({"kind": "python", **value} if is_python_member else value)
    if isinstance(value, list | tuple | range):
        return [_plain(item, field) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, pd.DataFrame):
        return _rows(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return _function(value, field) if callable(value) else value


def _function(function: Callable[..., Any], field: str) -> object:
    """In a list of members, a function stands for a member of its own name."""
    if field == "members":
        return {"name": name_of(function), "kind": "python", "callable": path_of(function)}
    if field.rpartition(".")[2] != "callable":
        raise SpecError([Problem(field, "cannot be a function; only a member, or its callable, can be one")])
    return path_of(function)


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """An empty cell is left out. One such cell makes pandas hold 42 as 42.0, which is undone first."""
    frame = frame.convert_dtypes()
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [plain_spec({str(name): cell for name, cell in row.items() if cell is not None}) for row in rows]
