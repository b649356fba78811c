"""Finds what a command line names: the files that it mentions, and where its programs are installed."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

WORD = re.compile(r"""(?P<output>>\s*)?(?:"[^"]*"|'[^']*'|[^\s;&|<>()"'=])+""")
FROM_SPEC_DIR = re.compile(r"\$\{?SWARMBOARD_SPEC_DIR\}?/")

_SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar", ".R", ".jl")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")
_INTERPRETERS = ("python3", "python", "node")
_MOST_LINKS = 10


def unquoted(word: re.Match[str]) -> str:
    return word[0].replace('"', "").replace("'", "")


def paths_named_in(line: str, cwd: Path, spec_folder: Path | None = None) -> Iterator[Path]:
    """The words of a command line that are paths to something, but for those that it writes to."""
    for word in WORD.finditer(line):
        # pytest names one test of a file as FILE::TEST.
        name = unquoted(word).partition("::")[0]
        if spec_folder:
            name = FROM_SPEC_DIR.sub(lambda _: f"{spec_folder}/", name)
        if name and not word["output"] and os.path.exists(cwd / name):  # noqa: PTH110 (never raises)
            yield Path(os.path.normpath(cwd / name))


def needed_to_run(line: str, cwd: Path, writable: list[Path]) -> Iterator[Path]:
    """The folders on the PATH, and the programs and scripts that the line names, with their libraries."""
    yield from (Path(sys.prefix), Path(sys.base_prefix))
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute():
            yield from _installation(folder)
    names = {*_INTERPRETERS, *(unquoted(word) for word in WORD.finditer(line))}
    programs = [Path(found) for name in names if "/" not in name and (found := shutil.which(name))]
    programs += filter(_is_program, paths_named_in(line, cwd))
    for program in programs:
        # A member may have made this link, to be granted whatever it leads to.
        may_be_planted = any(program.is_relative_to(folder) for folder in writable)
        for step in _links_from(program):
            if step.parent.name == "bin":
                yield from _installation(step.parent)
                for interpreter in _links_from(step.parent / "python"):
                    yield from _installation(interpreter.parent) if interpreter.parent.name == "bin" else ()
            elif not may_be_planted:
                yield step


def is_script(path: Path) -> bool:
    """Whether it is somebody's own program, and not one that is installed for everybody."""
    return _is_program(path) and path.parent.name not in ("bin", "sbin")


def _is_program(path: Path) -> bool:
    return path.is_file() and (path.suffix in _SCRIPT_ENDINGS or os.access(path, os.X_OK))


def _installation(folder: Path) -> Iterator[Path]:
    """Not the whole of its parent, which for ~/.local/bin or ~/.cargo/bin holds data and credentials."""
    yield folder
    if folder.name == "bin":
        yield from (folder.parent / name for name in _BESIDE_BIN)
    elif folder.name == "shims":
        # pyenv and its like keep each version beside their shims.
        yield folder.parent


def _links_from(path: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        yield path
        if not os.path.islink(path):  # noqa: PTH114 (never raises)
            return
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
