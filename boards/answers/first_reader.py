"""Reader 1: how version 0.1.0 read answers.

Stored runs, their replays and the extractors that end in @1 must keep their votes, so this never changes.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from boards.answers.reasoning import split_reasoning
from boards.answers.spelling import plain_form, prepared, shortest, undecorated
from boards.answers.vote_lines import is_quoted, vote_line

_SCALES = {"k": 10**3, " thousand": 10**3, " million": 10**6, " billion": 10**9, " trillion": 10**12}
_HEDGE = re.compile(r"\b(?:or|not|than|least|most|over|under|above|below|between|sqrt|pi)\b|[<>!]=|π")
_NUMBER = re.compile(
    r"(?:[^\W\d_]++:? )*+[~≈]? ?(?P<sign>[-+]?)(?:\\?[$€£¥₹] ?)?(?P<late_sign>-?)"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?P<exponent>e[-+]?\d{1,2})?"
    r"(?: ?/ ?(?P<divisor>\d+))?"
    rf"(?:(?P<scale>{'|'.join(_SCALES)})\b)?(?![²³])(?:[^\W\d_]|[ %°/$€£¥₹'.]|\\%)*"
)


def comparable(answer: str, type: str) -> str | None:
    """The form in which reader 1 compares answers."""
    bare = undecorated(prepared(answer) or "", reader=1)
    return _read_number(bare) if type == "number" else bare or None


def vote_lines(text: str) -> Iterator[str]:
    """What follows the label on each vote line that may count, in plain form."""
    lines = split_reasoning(text, reader=1)[1].splitlines()
    for line in lines:
        found = vote_line(plain_form(line))
        if found and not found.qualifier and (len(lines) == 1 or not is_quoted(found.before)):
            yield found.answer


def _read_number(answer: str) -> str | None:
    """The one number that an undecorated answer names, in its shortest form."""
    if _HEDGE.search(answer):
        return None
    working, _, result = re.sub(r" \([^()]*\)$", "", answer).rpartition("=")
    if "=" in working and re.search(r", |;| and ", working):
        return None
    match = _NUMBER.fullmatch(undecorated(re.sub(r"\*\*(?!\d)|(?<![\d*])\*\*", "", result), reader=1))
    if not match or int(match["divisor"] or 1) == 0:
        return None
    value = Fraction(Decimal(match["digits"].replace(",", "") + (match["exponent"] or "")))
    value *= Fraction(_SCALES.get(match["scale"], 1), int(match["divisor"] or 1))
    return shortest(-value if "-" in match["sign"] + match["late_sign"] else value)
