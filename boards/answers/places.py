"""Finds the places in a post where an answer is given: vote lines, answer lines, boxes and letters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from boards.answers.spelling import is_blank, plain_form
from boards.answers.vote_lines import is_quoted, vote_line

PATTERN_SECONDS = 1.0
_LONGEST_BOX = 2000
_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s{0,3}\{| (?P<bare>[^\s$]{1,50})(?=\$))")
_BRACE = re.compile(r"\\.|[{}]")
_BETWEEN_ALTERNATIVES = re.compile(r"(?:[\s$,]|\\[()\[\],;]|\\q?quad|\\text\{|\}|\bor\b|\band\b){1,40}")
_ANSWER_LABEL = re.compile(
    r"(?:^[ \t*_#`-]{0,8}(?i:(?:(?:my|the) )?(?:(?:final|correct|updated) )?answer)"
    r"|\b(?:ANSWER|(?i:final (?:answer|solution))))[*_ ]{0,3}[:\uff1a](?:\*\*|__)?(?P<answer>.*)"
)
_ANSWER_ELEMENT = re.compile(r"<answer>\s{0,20}(?P<answer>[^<]{0,500})</answer>", re.IGNORECASE)
_SENTENCE = re.compile(
    r"\b(?:the|my|our) (?:(?:final|correct|right|best) )?(?:answer|solution|choice|option) "
    r"(?:is|remains|should be|must be)(?: still| indeed| therefore)?\b[:*]{0,3}\s{1,4}"
    r"(?P<answer>[^\n]{1,500}?)(?=[.!](?:\s|$)|\n|$)",
    re.IGNORECASE,
)
_NOT_ITS_OWN_CLAIM = re.compile(
    r"\b(?:if|whether|unless|not|suppose|assum\w+|said|says?|claim\w*|thinks|thought|argues?|believes"
    r"|suggests?|wrote|doubt)\b[^.,;:\n]*$|n't\b[^.,;:\n]*$",
    re.IGNORECASE,
)
_CLOSING_LETTER = re.compile(
    r"(?:\(X\)\W{0,4}(?P<after_x>[A-J])\b|(?P<bracketed>\([A-J]\))|^[*_ ]*(?P<alone>[A-J]))(?=\W*\Z)", re.M
)
_BRACKETED_LETTER = re.compile(r"(?<!\w)\(([A-J])\)")
_REJECTION = re.compile(
    r"\b(?:or|not|cannot|never|nor|wrong|incorrect|false|tempting|than|unlike|except|rules? out|ruled out"
    r"|eliminat\w+|reject\w*|disagree|said|says|chose)\b|n't\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


@dataclass(frozen=True, slots=True)
class Mention:
    """An answer as a post gives it. `start` and `end` mark it in the post, with its label."""

    answer: str
    start: int
    end: int
    is_final: bool = False
    """It is labelled as the final vote."""
    is_below: bool = False
    """It stands on the line below its label, where any prose might stand."""


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    start: int
    end: int
    in_code: bool


def vote_lines(text: str) -> list[Mention]:
    """Each `VOTE:` line. One in a code block counts only if there is no other, as it may be a quotation."""
    lines = list(_lines(text))
    found: dict[bool, list[Mention]] = {False: [], True: []}
    for index, line in enumerate(lines):
        plain = plain_form(line.text)
        parts = vote_line(plain) if "vote" in plain else None
        if parts and (len(lines) == 1 or not is_quoted(parts.before)):
            mention = Mention(parts.answer, line.start, line.end, is_final="final" in parts.qualifier)
            found[line.in_code].append(_or_the_line_below(mention, lines[index + 1 : index + 3]))
    return found[False] or found[True]


def answer_lines(text: str) -> list[Mention]:
    """Each `ANSWER:` or `Final answer:` with the rest of its line, and each `<answer>` element."""
    lines = list(_lines(text))
    mentions = [Mention(match["answer"], *match.span()) for match in _ANSWER_ELEMENT.finditer(text)]
    for index, line in enumerate(lines):
        label = _ANSWER_LABEL.search(line.text)
        if label and (len(lines) == 1 or not line.text.startswith(">")):
            mention = Mention(label["answer"], line.start + label.start(), line.end)
            mentions.append(_or_the_line_below(mention, lines[index + 1 : index + 3]))
    return sorted(mentions, key=lambda mention: mention.start)


def boxes(text: str) -> list[Mention]:
    r"""Each `\boxed{…}`. Boxes side by side, as in "\boxed{3} or \boxed{4}", are one answer."""
    mentions: list[Mention] = []
    position = 0
    while opening := _BOX.search(text, position):
        start = opening.start()
        end = opening.end() if opening["bare"] else _end_of_box(text, opening.end())
        position = end or opening.end() + _LONGEST_BOX
        # A box that is never closed was cut off, and an earlier box must not stand in for it.
        answer = (opening["bare"] or text[start:end]) if end else "\\boxed{" * _LONGEST_BOX
        previous = mentions[-1] if mentions else None
        between = text[previous.end : start] if previous else ""
        is_beside = "\n" not in between and _BETWEEN_ALTERNATIVES.fullmatch(between)
        if previous and is_beside and previous.answer != answer:
            joint = " or " if "or" in between else ", "
            both = contents(previous) + joint + contents(Mention(answer, start, start))
            answer, start = f"\\boxed{{{both[:_LONGEST_BOX]}}}", mentions.pop().start
        mentions.append(Mention(answer, start, end or opening.end()))
    return mentions


def contents(box: Mention) -> str:
    opening = _BOX.match(box.answer)
    return box.answer[opening.end() : -1] if opening else box.answer


def sentences(text: str) -> list[Mention]:
    """Each "the answer is …" that the writer says for itself."""
    return [
        Mention(match["answer"], *match.span())
        for match in _SENTENCE.finditer(text)
        if not _NOT_ITS_OWN_CLAIM.search(text[max(match.start() - 60, 0) : match.start()])
    ]


def lone_letters(text: str) -> list[Mention]:
    """The letter that ends the post, or else the only one in brackets, unless its sentence rejects it."""
    text = text.rstrip()
    match = _CLOSING_LETTER.search(text, max(len(text) - 80, 0))
    if match is None:
        bracketed = list(_BRACKETED_LETTER.finditer(text))
        if len({each[1] for each in bracketed}) != 1:
            return []
        match = bracketed[-1]
    before = _SENTENCE_END.split(text[max(match.start() - 300, 0) : match.start()])[-1]
    after = _SENTENCE_END.split(text[match.end() : match.end() + 300])[0]
    if _REJECTION.search(f"{before} {after}") or re.search(r"\([A-J]\)\W*(?:and\W*)?$", before):
        return []
    return [Mention(next(filter(None, match.groups())), *match.span())]


def pattern_matches(text: str, pattern: str) -> list[Mention]:
    """The first group of each match. A pattern that takes too long over a text finds nothing in it."""
    import regex

    try:
        matches = list(regex.finditer(pattern, text, regex.MULTILINE, timeout=PATTERN_SECONDS))
    except TimeoutError:
        return []
    return [Mention(match[1], *match.span()) for match in matches if match[1] is not None]


def regex_problem(pattern: str) -> str | None:
    """Says why a regular expression cannot safely be compiled, or returns None if it can."""
    # The standard library checks it, since `regex` takes memory without limit to compile (a{9999}){9999}.
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"is not a regular expression: {error}"
    repeats = 1
    for count in re.findall(r"\{(\d+)", pattern):
        repeats *= max(int(count), 1)
    return "repeats too much; use smaller counts in {…}" if repeats > 10_000 else None


def pattern_problem(pattern: str) -> str | None:
    """Says why a regular expression cannot be used to find an answer, or returns None if it can."""
    if problem := regex_problem(pattern):
        return problem
    groups = re.compile(pattern).groups
    return (
        None if groups == 1 else f"needs exactly one group in brackets, around the answer, and has {groups}"
    )


def _lines(text: str) -> Iterator[_Line]:
    in_code = False
    for match in _LINE.finditer(text):
        line = match[0].strip()
        if line.startswith("```") and line.count("```") == 1:
            in_code = not in_code
        if line:
            start = match.start() + match[0].index(line[0])
            yield _Line(line, start, start + len(line), in_code)


def _or_the_line_below(mention: Mention, below: list[_Line]) -> Mention:
    """A label with nothing after it takes the next line, unless that begins a list."""
    has_nothing = not mention.answer.strip("*_` ")
    is_a_list = len(below) == 2 and all(re.match(r"[-*•] |\W*\w[.)]", line.text) for line in below)
    if not has_nothing or not below or is_a_list or re.match(r"[->•] |.*:\W*$", below[0].text[:600]):
        return mention
    if is_blank(plain_form(below[0].text)) or vote_line(plain_form(below[0].text)):
        return mention
    return Mention(below[0].text, mention.start, below[0].end, mention.is_final, is_below=True)


def _end_of_box(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start, start + _LONGEST_BOX):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return brace.end()
    return None
