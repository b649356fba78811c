"""How the extractors of version 0.1.0 find a vote. Runs that use them must keep their votes."""

import re

from boards.votes import VoteRule, normalise_answer, parse_vote, split_reasoning

type Match = tuple[str, str] | None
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


def last_outside_reasoning(text: str, words: str) -> int:
    """Their start, or -1. Only the last few places are tried, as each costs a pass over the text."""
    start = text.rfind(words)
    for _ in range(10 if "<think" in text.lower() else 0):
        if start < 0 or split_reasoning(text[: start + len(words)], reader=1)[1].endswith(words):
            break
        start = text.rfind(words, 0, start)
    return start


def as_number(answer: str) -> str | None:
    return normalise_answer(answer, _NUMERIC)


def as_text(answer: str) -> str | None:
    return normalise_answer(answer, _TEXT)


def as_choice(answer: str) -> str | None:
    """`B) No` is the same choice as `B`."""
    choice = _CHOICE.match(answer[:2000])
    return as_text(choice[1] if choice else answer)


def last_box(text: str, *, outermost: bool = False) -> Match:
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


def boxed_first_number(text: str) -> Match:
    box = last_box(text, outermost=True)
    return (numbers[0], box[1]) if box and (numbers := _numbers_in(box[0])) else None


def boxed_result(text: str) -> Match:
    box = last_box(text)
    numbers = _numbers_in(box[0].rpartition("=")[2]) if box else []
    return (numbers[0], box[1]) if box and len(numbers) == 1 else None


def letter(text: str) -> Match:
    named = list(_LETTER.finditer(text))
    ending = text[-80:]
    closing = _LETTER_AT_END.search(ending, 1 if len(text) > len(ending) else 0)
    if closing and re.search(r"\b(?:or|and|not)\W*$", ending[: closing.start()]):
        closing = None
    candidates = [closing] if closing else list(_LETTER_DECLARED.finditer(text))
    if not candidates and len({match[1] for match in named}) == 1:
        candidates = named
    return (next(filter(None, candidates[-1].groups())), candidates[-1][0].strip()) if candidates else None


def answer_line(text: str) -> Match:
    lines = list(_ANSWER_LINE.finditer(text)) if "answer" in text.lower() else []
    return (lines[-1][1].lstrip("*_ "), lines[-1][0].strip()) if lines else None


def vote_line(text: str) -> Match:
    vote = parse_vote(text, _TEXT) if _VOTE_WORD.search(text) else None
    if vote is None:
        return None
    return vote, next((line for line in text.splitlines() if parse_vote(line, _TEXT) == vote), "").strip()
