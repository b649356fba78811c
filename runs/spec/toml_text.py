"""Reads and parses TOML that people wrote, and says what is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any

from runs.formats.toml_limits import too_costly
from runs.formats.typed_float import TypedFloat
from runs.spec.errors import Problem, SpecError

LARGEST_FILE_BYTES = 8 * 2**20


def read_text(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) <= LARGEST_FILE_BYTES:
            return content.decode("utf-8-sig")
        message = f"is larger than {LARGEST_FILE_BYTES // 2**20} MB, the most that a spec may be"
    except OSError as error:
        message = f"cannot be read: {error.strerror}; give the path of a TOML file"
    except UnicodeDecodeError:
        message = "is not UTF-8 text; save it again with the encoding UTF-8"
    raise SpecError([Problem("", message)], str(path))


def parse_toml(text: str, source: str | None = None) -> dict[str, Any]:
    if message := too_costly(text):
        raise SpecError([Problem("", message)], source)
    try:
        return tomllib.loads(text, parse_float=TypedFloat)
    except RecursionError:
        message = "nests lists or tables too deeply"
    except ValueError as error:
        message = f'is not valid TOML: {error}. Text goes in straight quotes, as in name = "ann"'
    raise SpecError([Problem("", message)], source)
