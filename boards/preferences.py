"""How members are asked for the line that a decision rule needs beside the vote, and how it is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from boards.decisions import Preferences
from boards.votes import VoteRule, normalise_answer, split_reasoning

MAX_LINE_CHARS = 2000

_NUMBER = r"[0-9]{1,6}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}"
# A remark in brackets may follow. Anything else, such as the rest of "0.6 to 0.9", makes it unreadable.
_CONFIDENCE = re.compile(rf"(?P<number>{_NUMBER}) ?(?P<percent>%)?\.?(?: \([^()0-9]*\)\.?)?")
_POINTS = re.compile(rf"(?P<answer>.+)[=:] ?(?P<points>{_NUMBER})(?: points?)?\.?")
_EMPHASIS = " \t*_`"


def _confidence(line: str, rule: VoteRule) -> Preferences | None:
    if (match := _CONFIDENCE.fullmatch(line)) is None:
        return None
    confidence = Fraction(match["number"]) / (100 if match["percent"] else 1)
    return Preferences(confidence=confidence) if confidence <= 1 else None


def _approved(line: str, rule: VoteRule) -> Preferences | None:
    answers = _answers(_items(line, rule), rule)
    return Preferences(approved=answers) if answers else None


def _ranking(line: str, rule: VoteRule) -> Preferences | None:
    answers = _answers(line.split(">") if ">" in line else _items(line, rule), rule)
    return Preferences(ranking=answers) if answers else None


def _points(line: str, rule: VoteRule) -> Preferences | None:
    items = _items(line, rule)
    matches = [match for item in items if (match := _POINTS.fullmatch(item.strip()))]
    answers = _answers([match["answer"] for match in matches], rule)
    points = [Fraction(match["points"]) for match in matches]
    if len(answers) != len(items) or not any(points):
        return None
    return Preferences(points=dict(zip(answers, points, strict=True)))


def _items(line: str, rule: VoteRule) -> list[str]:
    """Splits at semicolons, or failing those at commas, though not at the one in 1,000 or in an option."""
    if ";" in line or any("," in option for option in rule.options):
        return line.removesuffix(";").split(";")
    return re.split(r",(?![0-9]{3}\b)", line)


def _answers(items: list[str], rule: VoteRule) -> tuple[str, ...]:
    """Returns nothing if any is unreadable or repeated, as leaving one out would move the rest up."""
    answers = tuple(dict.fromkeys(filter(None, (normalise_answer(item, rule) for item in items))))
    return answers if len(answers) == len(items) else ()


@dataclass(frozen=True, slots=True)
class PreferenceLine:
    label: str
    form: str
    meaning: str
    read: Callable[[str, VoteRule], Preferences | None]

    @property
    def instruction(self) -> str:
        return f"Also write, on a line of its own,\n{self.label}: {self.form}\n{self.meaning}"


PREFERENCE_LINES = {
    "confidence": PreferenceLine(
        "CONFIDENCE", "<number>", "with the chance, from 0 to 1, that your answer is right.", _confidence
    ),
    "approval": PreferenceLine(
        "APPROVE", "<answer>; <answer>", "with every answer that you would accept.", _approved
    ),
    "ranked": PreferenceLine(
        "RANKING", "<answer> > <answer>", "with the answers in order, the best first.", _ranking
    ),
    "cumulative": PreferenceLine(
        "POINTS", "<answer> = <points>; <answer> = <points>", "sharing 10 points among the answers.", _points
    ),
}


def read_preferences(text: str, decision_rule: str, vote_rule: VoteRule) -> Preferences | None:
    """Reads the last line that the decision rule asks for. Returns None if it is missing or unreadable."""
    if (asked := PREFERENCE_LINES.get(decision_rule)) is None:
        return None
    labelled = re.compile(rf"[ \t*_`#-]*+{asked.label}[ *_`]*+:(.*)", re.IGNORECASE)
    for line in reversed(split_reasoning(text)[1].splitlines()):
        if match := labelled.fullmatch(line):
            return asked.read(match[1].strip(_EMPHASIS), vote_rule) if len(line) <= MAX_LINE_CHARS else None
    return None
