"""The fields that say what a command may reach, in a member, in `[check]` or in the operator's entry."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool


def _path(path: str) -> str:
    if not path.strip() or "\0" in path:
        raise ValueError('Give a path, such as "~/.claude".')
    return path


def _pattern(pattern: str) -> str:
    parts = PurePosixPath(pattern.removeprefix("!")).parts
    if not parts or parts[0] == "/" or ".." in parts or "\0" in pattern:
        raise ValueError('Give a path inside the workspace, such as "tests/**".')
    if parts.count("**") > 2 or any("**" in part and part != "**" for part in parts):
        raise ValueError('** stands alone between slashes, at most twice, as in "**/test_*.py".')
    return pattern


Paths = Annotated[
    tuple[Annotated[str, Field(max_length=4096), AfterValidator(_path)], ...], Field(max_length=1000)
]
Patterns = Annotated[
    tuple[Annotated[str, Field(max_length=500), AfterValidator(_pattern)], ...], Field(max_length=100)
]


class Confinement(BaseModel):
    """A field that is not given is None, so that it is left out of the record."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)

    sandbox: StrictBool | None = None
    """False runs it with all the rights of whoever runs Swarmboard."""
    readable: Paths | None = None
    writable: Paths | None = None
    network: StrictBool | None = None

    @property
    def confined(self) -> bool:
        return self.sandbox is not False

    def on_top_of(self, base: "Confinement") -> dict[str, Any]:
        """The fields of both together. Lists add up, and otherwise this one's say goes."""
        return {
            "sandbox": base.sandbox if self.sandbox is None else self.sandbox,
            "network": base.network if self.network is None else self.network,
            "readable": (*(base.readable or ()), *(self.readable or ())),
            "writable": (*(base.writable or ()), *(self.writable or ())),
        }


def absolute(path: str, folder: str | Path | None) -> Path:
    """The path as the worker finds it: `~` is its user's home, and a relative one starts at `folder`."""
    return Path(os.path.normpath(Path(folder or "/") / os.path.expanduser(path)))  # noqa: PTH111 (never raises)
