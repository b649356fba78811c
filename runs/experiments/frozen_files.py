"""The files that an experiment's results depend on, and their digests."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import rfc8785

from runs.formats.files import file_digest
from runs.system.programs import FROM_SPEC_DIR, WORD, unquoted

SPEC_DIR = "$SWARMBOARD_SPEC_DIR"

_SHELL_WORDS = frozenset({"!", ".", "{", "case", "cd", "exec", "exit", "export", "for", "if", "set", "while"})
_CACHES = frozenset({"__pycache__", ".git", ".pytest_cache"})
_COARSEST_TICK_SECONDS = 2


def files_named_in(command: str, folder: Path) -> Iterator[str]:
    """The words of a command line that are paths from `folder` to a file, but for those it writes to."""
    for word in WORD.finditer(command):
        name = FROM_SPEC_DIR.sub("", unquoted(word))
        if not word["output"] and os.path.isfile(folder / name):  # noqa: PTH113 (never raises)
            yield name


def anchored(command: str, folder: Path, workspaces: Collection[Path]) -> str:
    """The command, able to find the files beside the spec from inside a run's own workspace."""

    def anchor(word: re.Match[str]) -> str:
        name = unquoted(word)
        beside_spec = name in named and not Path(name).is_absolute() and not word["output"]
        if beside_spec and not any((workspace / name).exists() for workspace in workspaces):
            return f'"{SPEC_DIR}"/{word[0]}'
        return word[0]

    named = set(files_named_in(command, folder))
    return WORD.sub(anchor, command)


def is_missing(command: str, folder: Path) -> bool:
    """Whether the line begins with a program that is neither on the PATH nor runnable beside the spec."""
    first = WORD.match(command)
    if first is None or command[first.end() :].startswith("="):
        return False
    name = FROM_SPEC_DIR.sub(lambda _: f"{folder}/", unquoted(first))
    in_workspace = "/" in name and not name.startswith("/")
    return not (in_workspace or name in _SHELL_WORDS or name.startswith("$") or shutil.which(name))


def digest_of(path: Path) -> str:
    """A file's SHA-256, as `sha256sum` gives it; a folder's covers the names and digests of its files."""
    if not path.is_dir():
        return _remembered_digest(path)
    names = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
    inside = {
        ascii(name.as_posix()): digest_of(path / name) for name in names if _CACHES.isdisjoint(name.parts)
    }
    return digest_of_json(inside)


def _remembered_digest(path: Path) -> str:
    """Reads a file again only if it has been written since, which moves a time that no program can set."""
    stat = path.stat()
    # A second write within one tick of the file system's clock would leave the times as they are.
    if time.time() - stat.st_ctime < _COARSEST_TICK_SECONDS:
        return file_digest(path)
    return _digest_of_version(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=100_000)
def _digest_of_version(path: Path, version: tuple[int, ...]) -> str:
    return file_digest(path)


def digest_of_json(document: Any) -> str:
    return hashlib.sha256(rfc8785.dumps(document)).hexdigest()


def changed_files(files: Mapping[str, str], folder: Path) -> Iterator[str]:
    for name, digest in files.items():
        try:
            if digest_of(folder / name) != digest:
                yield f"{folder / name} has changed since the design was frozen"
        except OSError as error:
            yield f"{folder / name} cannot be read: {error.strerror}"
