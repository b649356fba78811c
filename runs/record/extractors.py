"""Named, versioned rules that find a vote in another tool's message. A rule never changes: add a version."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from boards.votes import Place, VoteRule, has_vote_line, normalise_answer, read_vote, split_reasoning
from runs.record import first_extractors as first
from runs.record.answer_key import NO_KEY, AnswerKey

DEFAULT = "any@1"
BALLOTS = "ballot@2"

_WORD = re.compile(r"(?<![\\a-z])[a-z]{3}")
_CALLED_THE_ANSWER = re.compile(r"\A\W*the (?:\w+ )?(?:answer|solution) is\b:?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Found:
    """`start` and `end` mark the words in the post; they are equal for a vote from outside its text."""

    vote: str
    start: int = 0
    end: int = 0
    written: str = ""
    conflicting: bool = False


class Extractor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rule(self) -> str:
        """What it reads, in a line for people."""

    @property
    def reads_ballots(self) -> bool: ...

    @property
    def is_superseded(self) -> bool: ...

    def find(self, text: str, ballot: str | None = None, key: AnswerKey = NO_KEY) -> Found | None: ...

    def gold(self, key: AnswerKey) -> str | None:
        """The right answer, in the form of this extractor's votes."""


@dataclass(frozen=True, slots=True)
class _Reader:
    """The reader of live votes, which compares answers in the way that suits the run's gold."""

    name: str
    rule: str
    place: Place
    reads_ballots: bool = False
    is_superseded = False

    def find(self, text: str, ballot: str | None = None, key: AnswerKey = NO_KEY) -> Found | None:
        if not self.reads_ballots:
            return self._read(text, key)
        # A ballot may be a bare answer, or a sentence that a model wrote around one.
        said = split_reasoning(ballot or "")[1]
        found = self._read(said, key) if has_vote_line(said, VoteRule(read="any")) else None
        bare = " ".join(_CALLED_THE_ANSWER.sub("", said).split())
        found = found or self._read(f"VOTE: {bare}", key) or self._read(said, key)
        return found and replace(found, start=0, end=0)

    def gold(self, key: AnswerKey) -> str | None:
        return normalise_answer(key.gold or "", key.rule)

    def _read(self, text: str, key: AnswerKey) -> Found | None:
        vote = read_vote(text, replace(key.rule, read=self.place))
        if vote is None and self.place != "letter" and (wider := _wider(key)):
            vote = read_vote(text, replace(wider[0], read=self.place))
            vote = vote if vote and wider[1](vote.value) else None
        if vote is None:
            return None
        return Found(key.counted_as(vote.value), vote.start, vote.end, vote.written, vote.conflicting)


def _wider(key: AnswerKey) -> tuple[VoteRule, Callable[[str], bool]] | None:
    """A second rule for wrong answers of another kind than the gold, with a test of what it reads.

    Left unparsed, they would drop out of the count, and a right minority would win.
    """
    if key.rule.type == "number":
        return VoteRule("math"), lambda value: not _WORD.search(value) and not value.isalpha()
    if key.rule.options and not key.rule.aliases:
        return VoteRule(), lambda value: " " not in value
    return None


@dataclass(frozen=True, slots=True)
class _First:
    """An extractor of version 0.1.0, which goes by its own kind of answer whatever the gold is."""

    name: str
    rule: str
    normalise: Callable[[str], str | None]
    match: Callable[[str], first.Match] | None
    is_superseded = True

    @property
    def reads_ballots(self) -> bool:
        return self.match is None

    def find(self, text: str, ballot: str | None = None, key: AnswerKey = NO_KEY) -> Found | None:
        if self.match is None:
            return Found(vote) if ballot and (vote := self.normalise(ballot)) else None
        matched = self.match(split_reasoning(text, reader=1)[1])
        if matched is None or (vote := self.normalise(matched[0])) is None:
            return None
        start = first.last_outside_reasoning(text, matched[1])
        return Found(vote, start, start + len(matched[1])) if start >= 0 else Found(vote)

    def gold(self, key: AnswerKey) -> str | None:
        return self.normalise(key.gold) if key.gold else None


CURRENT: tuple[Extractor, ...] = (
    _Reader(
        DEFAULT, r"A VOTE: line, or else the last ANSWER: or \boxed{…}, or else “the answer is …”", "any"
    ),
    _Reader("boxed@2", r"The last \boxed{…}", "boxed"),
    _Reader("answer@2", "What follows the last ANSWER: or Final answer:", "answer"),
    _Reader(
        "letter@2", "The letter that is called the answer, or ends the post, or is the only one", "letter"
    ),
    _Reader("vote@2", "The first VOTE: line", "first-line"),
    _Reader(BALLOTS, "The ballot, solution or vote that the tool recorded beside the text", "any", True),
)
EARLIER: tuple[Extractor, ...] = (
    _First("boxed@1", r"The first number in the last \boxed{…}", first.as_number, first.boxed_first_number),
    _First(
        "boxed-result@1",
        r"The one number in the last \boxed{…}, after its last = if it holds a calculation",
        first.as_number,
        first.boxed_result,
    ),
    _First("boxed-text@1", r"The last \boxed{…}, compared as text", first.as_text, first.last_box),
    _First(
        "letter@1",
        "A letter from A to J: the one that ends the post, or is called the answer, or is the only one",
        first.as_choice,
        first.letter,
    ),
    _First("answer@1", "What follows the last ANSWER: or FINAL ANSWER:", first.as_choice, first.answer_line),
    _First("vote@1", "A VOTE: line, compared as text", first.as_text, first.vote_line),
    _First(
        "ballot@1", "The ballot or solution that the tool recorded beside the text", first.as_choice, None
    ),
)
EXTRACTORS = {each.name: each for each in (*CURRENT, *EARLIER)}
