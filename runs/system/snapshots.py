"""What is in a folder at one moment, and what differs between two such moments. Both are bounded."""

import difflib
import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from boards.text import storable

MOST_FILES = 50_000
LARGEST_TEXT_BYTES = 200_000
MOST_TEXT_BYTES = 16_000_000
MOST_LINES_COMPARED = 5_000
MOST_FILES_LISTED = 200
MOST_DIFF_CHARS = 32_000

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
NOT_WORK = CACHES | {".git", ".venv", ".tox", "node_modules"}
# File times advance in ticks, so a file that was written just now can change again and keep its times.
_TICK_NS = 50_000_000


@dataclass(frozen=True, slots=True)
class Found:
    """A file met on a walk. It is good only until the walk goes on."""

    path: str
    status: os.stat_result
    name: str
    folder: int | None

    @property
    def stamp(self) -> tuple[int, ...]:
        """Differs after any change, even one that was undone: no program can set a file's ctime."""
        return self.status.st_ino, self.status.st_size, self.status.st_ctime_ns

    def open(self) -> BufferedReader:
        descriptor = os.open(self.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder)
        return os.fdopen(descriptor, "rb")

    def link(self) -> str | None:
        return os.readlink(self.name, dir_fd=self.folder) if stat.S_ISLNK(self.status.st_mode) else None

    def digest(self) -> str:
        with suppress(OSError):
            if not stat.S_ISREG(self.status.st_mode):
                return f"link to {self.link()}"
            with self.open() as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return "unreadable"


def walk(root: Path, skipped: Collection[str] = NOT_WORK, hidden: Collection[Path] = ()) -> Iterator[Found]:
    """Each file and link in a folder, in order. It follows no link, which could lead to a secret."""
    left_out = set(map(str, hidden))
    root = root.resolve()
    for folder, folders, files, descriptor in os.fwalk(root) if root.is_dir() else ():
        inside = os.path.relpath(folder, root)
        folders[:] = sorted(
            name for name in folders if name not in skipped and f"{folder}/{name}" not in left_out
        )
        for name in sorted([*files, *folders]):
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if not stat.S_ISDIR(status.st_mode) and f"{folder}/{name}" not in left_out:
                    yield Found(name if inside == "." else f"{inside}/{name}", status, name, descriptor)


def walk_from(path: Path, skipped: Collection[str]) -> Iterator[Found]:
    """As `walk`, for a path that may itself be a file or a link, or be missing."""
    with suppress(OSError):
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            yield from walk(path, skipped)
        else:
            yield Found("", status, str(path), None)


@dataclass(frozen=True, slots=True)
class FileState:
    stamp: tuple[int, ...]
    text: str | None
    """None for a file that is large, is not text, or is likely to hold keys."""
    settled: bool


@dataclass(frozen=True, slots=True)
class Snapshot:
    files: Mapping[str, FileState]
    whole: bool = True


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    how: str
    """`added`, `changed` or `removed`."""
    diff: str = ""


def take_snapshot(root: Path, hidden: Collection[Path], earlier: Snapshot) -> Snapshot:
    """Reads only the files that have changed since the earlier one."""
    files: dict[str, FileState] = {}
    room = MOST_TEXT_BYTES
    for found in walk(root, hidden=hidden):
        if len(files) == MOST_FILES:
            return Snapshot(files, whole=False)
        state = earlier.files.get(found.path)
        if not (state and state.settled and state.stamp == found.stamp):
            settled = time.time_ns() - found.status.st_ctime_ns > _TICK_NS
            state = FileState(found.stamp, _text_of(found, min(room, LARGEST_TEXT_BYTES)), settled)
        files[found.path] = state
        room -= len(state.text or "")
    return Snapshot(files)


def _text_of(found: Found, most_bytes: int) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        if (target := found.link()) is not None:
            return f"(a link to {target})\n"
        is_small = stat.S_ISREG(found.status.st_mode) and found.status.st_size <= most_bytes
        if is_small and not found.name.startswith(".env"):
            with found.open() as file:
                content = file.read(most_bytes)
            return None if b"\0" in content else content.decode()
    return None


def changed_paths(before: Snapshot, after: Snapshot) -> list[str]:
    paths = before.files.keys() | after.files.keys()
    if not (before.whole and after.whole):
        # The two may have been cut at different files, which then were neither added nor removed.
        paths = before.files.keys() & after.files.keys()
    return sorted(path for path in paths if _differ(before.files.get(path), after.files.get(path)))


def _differ(old: FileState | None, new: FileState | None) -> bool:
    if old is None or new is None:
        return True
    return old.stamp != new.stamp if old.text is None or new.text is None else old.text != new.text


def describe(paths: list[str], before: Snapshot, after: Snapshot) -> Iterator[Change]:
    """The first of the changed files, with their diffs for as long as there is room."""
    room = MOST_DIFF_CHARS
    for path in paths[:MOST_FILES_LISTED]:
        old, new = before.files.get(path), after.files.get(path)
        diff = _diff(old.text if old else "", new.text if new else "") if room > 0 else ""
        if len(diff) > room > 0:
            diff = diff[:room].rpartition("\n")[0] + "\n[the rest is left out]"
        room -= len(diff)
        yield Change(
            storable(path), "added" if old is None else "removed" if new is None else "changed", diff
        )


def _diff(old: str | None, new: str | None) -> str:
    if old is None or new is None or max(old.count("\n"), new.count("\n")) > MOST_LINES_COMPARED:
        return ""
    _, _, *lines = [*difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")] or ["", ""]
    return "\n".join(lines)
