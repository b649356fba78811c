"""Tells an answer from its decoration. What this does for a released reader must not change."""

import re
import unicodedata
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

from boards.answers.rule import NEWEST_READER

MAX_ANSWER_CHARS = 500

# Not NFKC, which would also turn 10² into 102.
_SAME_CHARACTER: dict[int, int | None] = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFE0F, 0xFEFF]),
    **dict.fromkeys([0x2010, 0x2011, 0x2013, 0x2212], ord("-")),
    **dict.fromkeys([0x2018, 0x2019], ord("'")),
    **dict.fromkeys([0x201C, 0x201D, 0x201E], ord('"')),
}
_STOPS = " .!,;。…"
_WRAPPERS = (
    *((mark, mark) for mark in "*_`~\"'$"),
    *("<>", "()", "[]", "{}", "«»", "「」", "【】"),
    ("\\(", "\\)"),
    ("\\[", "\\]"),
    ("\\boxed{", "}"),
    ("\\text{", "}"),
)
_ELEMENT = re.compile(r"<(\w+)>(.*)</\1>")
_POINT_OR_INTERVAL = re.compile(r"[(\[][^,]*,.*[)\]]")
_CLOSING_BRACKETS = re.compile(r"[)\]} ]+")
_SPACED_MILLIONS = re.compile(r"(?<=\d) M\b")
_PROSE = re.compile(r"(?<![\\a-z])[a-z]{3}")
_BLANK_WORD = r"(?:your|my|the|an?|final|insert|one|here|answer|choice|option|vote|number)"
_PLACEHOLDER = re.compile(
    rf"[\W_]*[<\[{{] ?(?!a\W*$){_BLANK_WORD}(?:[ _-](?!a\W*$){_BLANK_WORD})* ?[>\]}}][\W_]*"
)
_NOUN = re.compile(r"answer|choice|option|vote|number")


def plain_form(text: str) -> str:
    """One case, one spacing, one spelling of each character."""
    unified = text if text.isascii() else text.translate(_SAME_CHARACTER)
    return " ".join(unified.casefold().split())


def with_millions_attached(text: str) -> str:
    """Moves the space in "2.5 M" after the M, which would be taken for metres once it lost its capital."""
    return _SPACED_MILLIONS.sub("M ", text)


def prepared(answer: str) -> str | None:
    """The plain form of an answer, or None for one that is too long or is a blank to be filled in."""
    answer = plain_form(answer)
    # Composing accents takes quadratic time, so it waits for the length check.
    if len(answer) <= MAX_ANSWER_CHARS:
        answer = unicodedata.normalize("NFC", answer)
    return None if len(answer) > MAX_ANSWER_CHARS or is_placeholder(answer) else answer


def is_blank(answer: str, reader: int = NEWEST_READER) -> bool:
    """Whether an answer in plain form says nothing: it is only decoration, or a blank to be filled in."""
    return len(answer) <= MAX_ANSWER_CHARS and (not undecorated(answer, reader) or is_placeholder(answer))


def is_placeholder(answer: str) -> bool:
    """Whether this is a blank to be filled in, such as <your answer>."""
    return bool(_NOUN.search(answer) and _PLACEHOLDER.fullmatch(answer))


@lru_cache(maxsize=1024)
def undecorated(answer: str, reader: int = NEWEST_READER) -> str:
    """The answer without its emphasis, quotes, brackets and final stop. Empty if that is all it has."""
    while (peeled := _peel(answer, reader)) != answer:
        answer = peeled
    meaningful = any(unicodedata.category(char)[0] not in "PZC" and char not in "`~" for char in answer)
    # The answers to one of the BIG-Bench Hard tasks are closing brackets, such as "] )".
    return answer if meaningful or (reader > 1 and _CLOSING_BRACKETS.fullmatch(answer)) else ""


def _peel(answer: str, reader: int) -> str:
    answer = answer.lstrip().rstrip(_STOPS)
    if reader > 1 and _POINT_OR_INTERVAL.fullmatch(answer) and not _PROSE.search(answer):
        return answer
    if element := _ELEMENT.fullmatch(answer):
        return element[2]
    for opening, closing in _WRAPPERS:
        if len(answer) >= len(opening + closing) and answer.startswith(opening) and answer.endswith(closing):
            inner = answer[len(opening) : -len(closing)]
            if _is_wrapped(inner, opening, closing):
                return inner
    # Bold that lost its other half. A single star stays, as in A*.
    return answer.removeprefix("**").removesuffix("**").strip("`")


def _is_wrapped(inner: str, opening: str, closing: str) -> bool:
    if opening == closing:
        return True
    if opening in ("(", "[") and re.search(r"\d, ", inner):
        return False  # (0, 1) and [0, 1] are different answers.
    # In "(a) or (b)" the first bracket closes before the last one opens.
    return closing not in inner or -1 < inner.find(opening[-1]) < inner.find(closing)


def shortest(value: Fraction) -> str:
    """Writes a number as a decimal where that is exact, and otherwise as a fraction."""
    with localcontext(prec=2000):
        decimal = (Decimal(value.numerator) / value.denominator).normalize()
    return f"{decimal:f}" if decimal == value else str(value)
