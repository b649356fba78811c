"""Finds the lettered choices in the text of a question, and writes choices out in the same way."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_ON_ITS_OWN_LINE = re.compile(r"^[ \t]*\(?([A-Z])[).][ \t\xa0]+(\S.*)", re.MULTILINE)
_IN_A_SENTENCE = re.compile(r"(?<!\S)\(?([A-Z])\) ")


def choices_in(question: str) -> tuple[str, ...]:
    """The text of each choice in the question's last list that runs from A, or nothing if it has none."""
    return _from_a(_ON_ITS_OWN_LINE.findall(question)) or _from_a(_in_sentences(question))


def with_choices(question: str, choices: Sequence[str]) -> str:
    listed = (f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
    return "\n".join([question, "", *listed])


def _in_sentences(question: str) -> list[tuple[str, str]]:
    _, *pieces = _IN_A_SENTENCE.split(question)
    texts = (piece.partition("\n")[0].strip(" ,;") for piece in pieces[1::2])
    return list(zip(pieces[::2], texts, strict=True))


def _from_a(labelled: list[tuple[str, str]]) -> tuple[str, ...]:
    letters = "".join(letter for letter, _ in labelled)
    start = letters.rfind("A")
    if start < 0 or len(letters) - start < 2 or not ascii_uppercase.startswith(letters[start:]):
        return ()
    return tuple(text.strip() for _, text in labelled[start:])
