"""What the launcher is told about a command's confinement. Every path is absolute, with no link in it."""

from typing import Literal, TypedDict

Mechanism = Literal["namespaces", "landlock"]
Access = Literal["read", "write", "hide"]

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")


class Plan(TypedDict):
    mechanism: Mechanism
    paths: dict[str, Access]
    """Each holds for all that lies under it, until a deeper one says otherwise. The rest is hidden."""
    protected: list[str]
    """Paths inside writable folders that stay as they are."""
    aliases: dict[str, str]
    """Other names for `paths`, such as /bin for /usr/bin."""
    network: bool


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def access_to(path: str, paths: dict[str, Access]) -> Access:
    enclosing = [folder for folder in paths if is_within(path, folder)]
    return paths[max(enclosing, key=len)] if enclosing else "hide"
