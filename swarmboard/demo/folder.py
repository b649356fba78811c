"""Tells the demo's temporary data folder from any other."""

import shlex
from pathlib import Path

from django.conf import settings


def mark_as_demo() -> None:
    _mark().touch()


def is_demo() -> bool:
    return _mark().exists()


def login_command(username: str) -> str:
    return f"SWARMBOARD_DATA={shlex.quote(str(settings.DATA_DIR))} swarmboard login {username}"


def _mark() -> Path:
    return Path(settings.DATA_DIR) / "is_demo"
