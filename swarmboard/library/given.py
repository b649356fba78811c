"""Gives a plain function the import path that a stored spec needs.

A function from a notebook, a lambda or a closure cannot be imported, so it becomes an attribute of this
module, for as long as the process lasts. Its name there holds a digest of its code, so that another process
cannot take a different function of the same name for it.
"""

import functools
import hashlib
import inspect
import itertools
import pkgutil
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

_DIGEST_CHARS = 8


class FunctionPath(str):
    """An import path, which an experiment's arms show as the function's own name."""

    label: str


def path_of(function: Callable[..., Any]) -> FunctionPath:
    path = FunctionPath(_import_path(function) or _hold(function))
    path.label = name_of(function)
    return path


def name_of(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    name = getattr(inner, "__name__", type(inner).__name__)
    return re.sub(r"\W", "", name, flags=re.ASCII) or "function"


def _import_path(function: Callable[..., Any]) -> str | None:
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
    if module not in (None, "__main__"):
        with suppress(ImportError, AttributeError, ValueError):
            if pkgutil.resolve_name(f"{module}:{name}") is function:
                return f"{module}:{name}"
    return None


def _hold(function: Callable[..., Any]) -> str:
    if not (name := next((name for name, held in _held.items() if held == function), None)):
        digest = hashlib.sha256(repr(list(_parts(function))).encode()).hexdigest()[:_DIGEST_CHARS]
        stem = f"{name_of(function)}_{digest}"
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in _held)
        _held[name] = function
    return f"{__name__}:{name}"


def _parts(thing: object) -> Iterator[object]:
    """What tells one function from another: its code, and the values that were bound into it."""
    if isinstance(thing, CodeType):
        yield thing.co_code, thing.co_names
        for constant in thing.co_consts:
            yield from _parts(constant)
    elif inspect.isfunction(thing):
        yield from _parts(thing.__code__)
        yield thing.__defaults__, thing.__kwdefaults__, inspect.getclosurevars(thing).nonlocals
    elif isinstance(thing, functools.partial):
        yield from _parts(thing.func)
        yield thing.args, thing.keywords
    else:
        yield sorted(map(repr, thing)) if isinstance(thing, frozenset) else thing


_held: dict[str, Callable[..., Any]] = {}


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in _held:
        raise AttributeError(
            f"{name} was a function in another Python session. Give the same function to this one, "
            "or keep it in a module that can be imported."
        )
    return _held[name]
