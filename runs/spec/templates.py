"""Fills in the variables of prompts, goals and personas. Any other braces are plain text."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

TASK_PREFIX = "task."
POSTS = "posts"
POST_VARIABLES = ("text", "author", "id", "vote")
MOST_VARIABLES = 100

_VARIABLE = re.compile(r"\{(task\.[^{}\n]+|[a-z]+)\}")
_KNOWN = ("goal", "options", "instruction", "name", "persona", "others", "round", "rounds", POSTS)

type ValueOf = Callable[[str], str | None]
"""Returns the value of a variable, or None for a name that is not one."""


@dataclass(frozen=True, slots=True)
class Filled:
    """A text with gaps where posts go. It is what the record keeps, so that a post is stored only once."""

    pieces: Sequence[str]
    gaps: Sequence[str] = ()
    """The variable that goes after each piece but the last."""

    @property
    def text(self) -> str:
        """The text with its gaps left empty."""
        return "".join(self.pieces)

    def completed(self, value_of: Callable[[str], str]) -> str:
        values = [*map(value_of, self.gaps), ""]
        return "".join(piece + value for piece, value in zip(self.pieces, values, strict=False))


def fill(template: str, value_of: ValueOf, leave_open: Collection[str] = ()) -> Filled:
    """Fills the template in one pass, so that a value which looks like a variable stays as it is."""
    pieces, gaps = [""], []
    for index, piece in enumerate(_VARIABLE.split(template)):
        is_variable = index % 2
        if not is_variable:
            pieces[-1] += piece
        elif piece in leave_open:
            pieces.append("")
            gaps.append(piece)
        else:
            value = value_of(piece)
            pieces[-1] += f"{{{piece}}}" if value is None else value
    return Filled(pieces, gaps)


def variables_in(template: str) -> list[str]:
    """Returns each use of a variable, in order."""
    names = _VARIABLE.findall(template)
    return [name for name in names if name in (*_KNOWN, *POST_VARIABLES) or name.startswith(TASK_PREFIX)]


def columns_in(template: str) -> list[str]:
    """Returns the task's column for each `{task.COLUMN}`."""
    return [name.removeprefix(TASK_PREFIX) for name in variables_in(template) if name.startswith(TASK_PREFIX)]
