"""Named, versioned rules that find a vote in another tool's message. A rule never changes: add a version."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from boards.votes import VoteRule, normalise_answer, parse_vote, split_reasoning

type _Match = tuple[str, str] | None
"""An answer, and the words it was read from."""

_NUMERIC = VoteRule(type="number", reader=1)
_TEXT = VoteRule(reader=1)
_LONGEST_BOX = 2000
_BOX = re.compile(r"\\boxed\s{0,3}\{")
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:/\d+)?")
_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_LAYOUT = re.compile(r"\\(?:text|math)\w{0,4}|\\[,;! $%]|\^\{?\\circ|[{}$]")
_NOT_A_PLAIN_NUMBER = re.compile(r"\\(?:[dt]?frac|sqrt|pi|infty)|\d\^")
_LETTER_AT_END = re.compile(
    r"(?:\(X\)\W{0,4}([A-J])\b|\(([A-J])\)|boxed\{([A-J])\}|^[*_ ]*([A-J]))(?=\W*\Z)", re.M
)
_LETTER_DECLARED = re.compile(
    r"(?i:answer(?: is)?)[\s:*]{1,6}(?:\(([A-J])\)|([A-J])(?=[).*]|$))(?!\W{0,4}(?:or|and)\b)", re.M
)
_LETTER = re.compile(r"\(([A-J])\)")
_CHOICE = re.compile(r"[\s*]*\(?([A-J])\)(?![\s\S]*\b[A-J]\))")
_ANSWER_LINE = re.compile(
    r"(?:^[ \t*_#-]{0,8}(?i:(?:final )?answer)|\b(?:FINAL )?ANSWER)[*_ ]{0,3}:(.+)", re.M
)
_VOTE_WORD = re.compile("vote", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Found:
    """`start` and `end` mark the words in the post; they are equal for a vote from outside its text."""

    vote: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Extractor:
    name: str
    rule: str
    normalise: Callable[[str], str | None]
    match: Callable[[str], _Match] | None

    def find(self, text: str, ballot: str | None = None) -> Found | None:
        if self.match is None:
            return Found(vote) if ballot and (vote := self.normalise(ballot)) else None
        matched = self.match(split_reasoning(text, reader=1)[1])
        if matched is None or (vote := self.normalise(matched[0])) is None:
            return None
        start = _last_outside_reasoning(text, matched[1])
        return Found(vote, start, start + len(matched[1])) if start >= 0 else Found(vote)


def _last_outside_reasoning(text: str, words: str) -> int:
    """Their start, or -1. Only the last few places are tried, as each costs a pass over the text."""
    start = text.rfind(words)
    for _ in range(10 if "<think" in text.lower() else 0):
        if start < 0 or split_reasoning(text[: start + len(words)], reader=1)[1].endswith(words):
            break
        start = text.rfind(words, 0, start)
    return start


def _as_number(answer: str) -> str | None:
    return normalise_answer(answer, _NUMERIC)


def _as_text(answer: str) -> str | None:
    return normalise_answer(answer, _TEXT)


def _as_choice(answer: str) -> str | None:
    """`B) No` is the same choice as `B`."""
    choice = _CHOICE.match(answer[:2000])
    return _as_text(choice[1] if choice else answer)


def _last_box(text: str, *, outermost: bool = False) -> _Match:
    """The last box to open. With `outermost`, one that opens inside another does not count."""
    span = None
    for opening in _BOX.finditer(text):
        if not (outermost and span and "}" not in text[span[1] : opening.start()]):
            span = opening.span()
    if span is None:
        return None
    depth = 1
    for offset, character in enumerate(text[span[1] : span[1] + _LONGEST_BOX], span[1]):
        depth += (character == "{") - (character == "}")
        if depth == 0:
            return text[span[1] : offset], text[span[0] : offset + 1]
    return None


def _numbers_in(content: str) -> list[str]:
    plain = _LAYOUT.sub("", _FRACTION.sub(r"\1/\2", content))
    return [] if _NOT_A_PLAIN_NUMBER.search(plain) else _NUMBER.findall(plain)


def _boxed_first_number(text: str) -> _Match:
    box = _last_box(text, outermost=True)
    return (numbers[0], box[1]) if box and (numbers := _numbers_in(box[0])) else None


def _boxed_result(text: str) -> _Match:
    box = _last_box(text)
    numbers = _numbers_in(box[0].rpartition("=")[2]) if box else []
    return (numbers[0], box[1]) if box and len(numbers) == 1 else None


def _letter(text: str) -> _Match:
    named = list(_LETTER.finditer(text))
    ending = text[-80:]
    closing = _LETTER_AT_END.search(ending, 1 if len(text) > len(ending) else 0)
    if closing and re.search(r"\b(?:or|and|not)\W*$", ending[: closing.start()]):
        closing = None
    candidates = [closing] if closing else list(_LETTER_DECLARED.finditer(text))
    if not candidates and len({match[1] for match in named}) == 1:
        candidates = named
    return (next(filter(None, candidates[-1].groups())), candidates[-1][0].strip()) if candidates else None


def _answer_line(text: str) -> _Match:
    lines = list(_ANSWER_LINE.finditer(text)) if "answer" in text.lower() else []
    return (lines[-1][1].lstrip("*_ "), lines[-1][0].strip()) if lines else None


def _vote_line(text: str) -> _Match:
    vote = parse_vote(text, _TEXT) if _VOTE_WORD.search(text) else None
    if vote is None:
        return None
    return vote, next((line for line in text.splitlines() if parse_vote(line, _TEXT) == vote), "").strip()


EXTRACTORS = {
    each.name: each
    for each in (
        Extractor("boxed@1", r"The first number in the last \boxed{…}", _as_number, _boxed_first_number),
        Extractor(
            "boxed-result@1",
            r"The one number in the last \boxed{…}, after its last = if it holds a calculation",
            _as_number,
            _boxed_result,
        ),
        Extractor("boxed-text@1", r"The last \boxed{…}, compared as text", _as_text, _last_box),
        Extractor(
            "letter@1",
            "A letter from A to J: the one that ends the post, or is called the answer, or is the only one",
            _as_choice,
            _letter,
        ),
        Extractor("answer@1", "What follows the last ANSWER: or FINAL ANSWER:", _as_choice, _answer_line),
        Extractor("vote@1", "A VOTE: line, as in Swarmboard's own runs", _as_text, _vote_line),
        Extractor(
            "ballot@1", "The ballot or solution that the tool recorded beside the text", _as_choice, None
        ),
    )
}
# Those whose marker is unmistakable, and so can be tried on a format that names none.
SELF_EVIDENT = ("vote@1", "answer@1", "boxed-result@1")

CALCULATION_NOTE = (
    "a box holds a calculation, and boxed@1 reads its first number; "
    "rescore with boxed-result@1 to read its result"
)


def boxes_a_calculation(text: str) -> bool:
    box = _last_box(text, outermost=True)
    return bool(box and "=" in box[0] and len(_numbers_in(box[0])) > 1)
