"""The places where features add to what they share. `swarmboard/hooks.py` lists what goes in each."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string


@cache
def hooked(place: str) -> tuple[Callable[..., Any], ...]:
    """Returns the functions for that place. They load on first use, so that commands start quickly."""
    return tuple(import_string(path) for path in settings.SWARMBOARD_HOOKS[place])
