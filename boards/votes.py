"""The one reader of answers, for live votes, imported posts and gold.

It gives the value that was meant, or none, and never another. `boards.answers` holds its parts.
"""

import re
from dataclasses import dataclass, replace
from string import ascii_uppercase

from boards.answers import first_reader, places, values
from boards.answers.instructions import how_to_vote, vote_instruction
from boards.answers.places import Mention, pattern_problem
from boards.answers.reasoning import split_reasoning, without_reasoning
from boards.answers.rule import NEWEST_READER, AnswerType, Place, VoteRule
from boards.answers.spelling import (
    MAX_ANSWER_CHARS,
    is_blank,
    plain_form,
    undecorated,
    with_millions_attached,
)
from boards.answers.values import is_mathematics, type_for

__all__ = [
    "ANY_TEXT",
    "LETTERS",
    "MAX_ANSWER_CHARS",
    "NEWEST_READER",
    "VOTE_INSTRUCTION",
    "AnswerType",
    "Place",
    "Vote",
    "VoteRule",
    "as_written",
    "has_vote_line",
    "how_to_vote",
    "is_mathematics",
    "last_box",
    "last_match",
    "normalise_answer",
    "parse_vote",
    "pattern_problem",
    "read_vote",
    "split_reasoning",
    "type_for",
    "vote_instruction",
]

ANY_TEXT = VoteRule()
VOTE_INSTRUCTION = vote_instruction(ANY_TEXT)
LETTERS = tuple(ascii_uppercase)
# Reading an answer can be costly, so a post is searched for a conflict only this far.
_MOST_COMPARED = 8


@dataclass(frozen=True, slots=True)
class Vote:
    value: str
    """The form in which it is compared."""
    written: str
    """The same answer as the post spells it, such as "Sydney"."""
    start: int = 0
    end: int = 0
    """`start` and `end` mark the words that it was read from. Reader 1 leaves them at 0."""
    conflicting: bool = False
    """The post also gives a different answer in the same way."""


def read_vote(text: str, rule: VoteRule = ANY_TEXT) -> Vote | None:
    """The vote that a post carries, or None if it has no readable one. Reasoning never votes."""
    if rule.reader == 1:
        return _read_as_first_reader(text, rule)
    if rule.read == "letter" and not rule.options and not rule.pattern:
        rule = replace(rule, type="text", options=LETTERS[:10])
    # A blank, or the instruction's own blank copied out, gives way to another line.
    mentions = [each for each in _mentions(text, rule) if not _is_left_blank(each)]
    value = _value_of(mentions[0], rule) if mentions else None
    if value is None:
        return None
    counted, *others = mentions[:_MOST_COMPARED]
    conflicting = any(_value_of(other, rule) not in (None, value) for other in others)
    was_rewritten = rule.type == "math" and not rule.options and ("\\" in value or "^" in value)
    words = text[counted.start : counted.end]
    written = _expression_as_written(counted) if was_rewritten else as_written(value, words)
    return Vote(value, written, counted.start, counted.end, conflicting)


def parse_vote(text: str, rule: VoteRule = ANY_TEXT) -> str | None:
    """The vote that a post carries, in the form in which it is compared, or None."""
    vote = read_vote(text, rule)
    return vote.value if vote else None


def has_vote_line(text: str, rule: VoteRule = ANY_TEXT) -> bool:
    """Whether the text tries to vote in the way that the rule reads, readably or not."""
    if rule.reader == 1:
        return next(first_reader.vote_lines(text), None) is not None
    return bool(_mentions(text, rule))


def normalise_answer(answer: str, rule: VoteRule = ANY_TEXT) -> str | None:
    """The form in which answers are compared, or None for one that the rule does not allow."""
    return values.normalise_answer(answer, rule)


def last_box(text: str) -> str | None:
    r"""What the last `\boxed{…}` holds, as it is written. Boxes side by side are joined with commas."""
    return next((places.contents(box) for box in reversed(places.boxes(text))), None)


def last_match(text: str, pattern: str) -> str | None:
    """The group of a pattern's last match. `pattern_problem` says whether a pattern can be used."""
    return next((match.answer.strip() for match in reversed(places.pattern_matches(text, pattern))), None)


def _read_as_first_reader(text: str, rule: VoteRule) -> Vote | None:
    answer = next((each for each in first_reader.vote_lines(text) if not is_blank(each, reader=1)), "")
    value = normalise_answer(answer, rule)
    return Vote(value, as_written(value, text)) if value else None


def _mentions(text: str, rule: VoteRule) -> list[Mention]:
    """The answers that a post gives in the way that the rule reads, with the one that counts first."""
    said = without_reasoning(text)
    if rule.type != "text":
        said = with_millions_attached(said)
    if rule.pattern:
        return places.pattern_matches(said, rule.pattern)[::-1]
    match rule.read:
        case "first-line":
            return _final_first(places.vote_lines(said))
        case "last-line":
            return places.vote_lines(said)[::-1]
        case "answer":
            return places.answer_lines(said)[::-1]
        case "boxed":
            return places.boxes(said)[::-1]
        case "letter":
            return _stated(said) or places.sentences(said)[::-1] or places.lone_letters(said)
        case "any":
            return _in_any_form(said, rule)


def _in_any_form(said: str, rule: VoteRule) -> list[Mention]:
    marked = _final_first(places.vote_lines(said)) or _stated(said)
    # Free text could be anything, so a sentence is taken for an answer only where it can be checked.
    if marked or not (rule.options or rule.type == "number"):
        return marked
    return places.sentences(said)[::-1] or (places.lone_letters(said) if rule.options else [])


def _stated(said: str) -> list[Mention]:
    """Answer lines and boxes, the last first. A box inside an answer line is the more exact of the two."""
    mentions = [*places.answer_lines(said), *places.boxes(said)]
    return sorted(mentions, key=lambda mention: mention.start, reverse=True)


def _is_left_blank(mention: Mention) -> bool:
    return is_blank(plain_form(mention.answer).removeprefix("\\boxed"))


def _final_first(mentions: list[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: not mention.is_final)


def _value_of(mention: Mention, rule: VoteRule) -> str | None:
    value = normalise_answer(mention.answer, rule)
    is_unchecked = not rule.options and rule.type != "number"
    if value and mention.is_below and is_unchecked and re.search(r"[^\W\d]{2} [^\W\d]", value):
        return None
    return value


def as_written(value: str, words: str) -> str:
    """Finds a vote's value in the words that it was read from, to give it back its capitals."""
    found = re.findall(rf"(?<!\w){re.escape(value)}(?!\w)", " ".join(words.split()), re.IGNORECASE)
    return str(next((each for each in found if each != value), value))


def _expression_as_written(mention: Mention) -> str:
    return undecorated(" ".join(mention.answer.split()))
