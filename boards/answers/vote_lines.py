"""Reads one line of the form `VOTE: …`, however it is decorated."""

import re
from dataclasses import dataclass

_INLINE_HTML = re.compile(r"</?(?:b|i|u|p|em|strong|code|h[1-6])>(?=.)|</\w+>")
_VOTE_LINE = re.compile(
    r"(?P<before>[\W_]*+(?:\d{1,3}[.)][\W_]*+)?)"
    r"(?P<qualifier>(?:my )?(?:(?:final|updated|revised|new) )?)"
    r"vote(?P<between>[\s*_`~\"'\])]*+):(?P<answer>.*)"
)
_OPENING_MARKS = re.compile(r"[*_`~\"'«(\[]*")
_EMPHASIS = "*_`~"


@dataclass(frozen=True, slots=True)
class VoteLine:
    before: str
    """The marks that come before the label, such as those of a list or a quotation."""
    qualifier: str
    """The words that lead the label, as in "My final vote:"."""
    answer: str


def vote_line(line: str) -> VoteLine | None:
    """Takes apart a line that is in plain form. Returns None if it is not a vote line."""
    if _INLINE_HTML.match(line):
        line = _INLINE_HTML.sub("", line)
    match = _VOTE_LINE.fullmatch(line)
    return VoteLine(match["before"], match["qualifier"], _answer_of(match)) if match else None


def is_quoted(before: str) -> bool:
    return ">" in before.replace("->", "").replace("=>", "")


def _answer_of(line: re.Match[str]) -> str:
    """Marks that open before the label and close after the answer are moved onto the answer."""
    before, answer = line["before"], line["answer"]
    marks = _OPENING_MARKS.match(before[::-1])
    opened = marks[0][::-1] if marks else ""
    opened = opened[: max(len(opened) - len(line["between"].replace(" ", "")), 0)]
    while 0 < len(opened) < 9 and opened[-1] in _EMPHASIS and answer.startswith(opened[-1]):
        opened, answer = opened[:-1], answer[1:]
    if before.startswith(("#", "|")):
        answer = re.sub(r" (?:#{1,6}|\|)$", "", answer)
    return opened + answer.strip()
