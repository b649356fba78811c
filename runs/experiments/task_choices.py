"""Makes tasks of multiple-choice questions: finds the choices, and works out which one the gold names."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from boards.votes import LETTERS, VoteRule, normalise_answer
from runs.experiments.task_spec import GoldIs
from runs.formats.files import BadFile
from runs.formats.lettered import choices_in, with_choices

MEANINGS: dict[GoldIs, str] = {
    "value": "the choice itself",
    "letter": "the choice's letter",
    "index": "an index from 0",
    "position": "a position from 1",
}
# So many rows with no index of 0 are unlikely to be counted from 0.
_TELLING_ROWS = 20
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LISTED_WITH_DASHES = re.compile(r"\nOptions:((?:\n- .+)+)\s*\Z")


@dataclass(slots=True)
class Question:
    place: str
    goal: str
    gold: str
    choices: list[str] = field(default_factory=list)
    gold_is_not_text: bool = False
    """The file has the gold as a number and the choices as texts, so it cannot be one of them."""

    def chosen(self, meaning: GoldIs) -> int | None:
        """The index of the choice that the gold names, if it is read in this way."""
        if meaning == "value":
            return self._named()
        if meaning == "letter":
            letter = self.gold.strip("().").upper()
            index = LETTERS.index(letter) if letter in LETTERS else -1
        else:
            number = re.fullmatch(r"([0-9]{1,4})(?:\.0)?", self.gold)
            index = int(number[1]) - (meaning == "position") if number else -1
        return index if 0 <= index < len(self.choices) else None

    def _named(self) -> int | None:
        if self.gold in self.choices:
            return self.choices.index(self.gold)
        for rule in (VoteRule("text"), VoteRule("number")):
            values = [normalise_answer(choice, rule) for choice in self.choices]
            if (gold := normalise_answer(self.gold, rule)) and gold in values:
                return values.index(gold)
        return None


def listed_choices(cell: str) -> list[str]:
    """The choices in one cell: a list as JSON, Python or NumPy writes it, or texts with bars between them."""
    try:
        listed = json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        listed = _python_list(cell)
    if isinstance(listed, dict):
        # ARC has {"text": […], "label": […]}, and others have {"A": …, "B": …}.
        listed = (
            listed["text"]
            if isinstance(listed.get("text"), list)
            else [listed[key] for key in sorted(listed)]
        )
    if not isinstance(listed, list):
        return [part.strip() for part in cell.split("|") if part.strip()]
    return [each.strip() if isinstance(each, str) else json.dumps(each) for each in listed]


def _python_list(cell: str) -> list[str] | None:
    """NumPy puts no commas between texts, which Python would join into one, so each is read on its own."""
    if not re.fullmatch(r"\[[\s,]*\]", _QUOTED.sub("", cell)):
        return None
    try:
        return [ast.literal_eval(quoted) for quoted in _QUOTED.findall(cell)]
    except (ValueError, SyntaxError):
        return None


def meaning_of_golds(
    questions: Sequence[Question], likeliest: GoldIs | None, say: Callable[[str], None]
) -> GoldIs:
    """The one way of reading the golds that fits every question. Asks if there are several."""
    misfits = {meaning: _misfits(questions, meaning) for meaning in MEANINGS}
    fitting = [meaning for meaning in MEANINGS if next(misfits[meaning], None) is None]
    if not fitting:
        closest = min(MEANINGS, key=lambda meaning: len(list(_misfits(questions, meaning))))
        raise misfit(next(_misfits(questions, closest)), closest)
    if likeliest in fitting:
        return likeliest
    if fitting == ["value", "letter"] or len(fitting) == 1:
        return fitting[0]
    could_be_values = "value" in fitting and not all(each.gold_is_not_text for each in questions)
    either = " or ".join(MEANINGS[meaning] for meaning in fitting)
    settings = " or ".join(f'gold_is = "{meaning}"' for meaning in fitting)
    if (
        could_be_values
        or "index" not in fitting
        or ("position" in fitting and len(questions) >= _TELLING_ROWS)
    ):
        first = questions[0]
        raise BadFile(f"{first.place}: the gold {first.gold!r} could be {either}; say which, with {settings}")
    say(f"Each gold is read as an index, as in MMLU, but could be {either}. To say which, add {settings}.")
    return "index"


def _misfits(questions: Sequence[Question], meaning: GoldIs) -> Iterator[Question]:
    return (each for each in questions if each.chosen(meaning) is None)


def misfit(question: Question, meaning: GoldIs) -> BadFile:
    return BadFile(
        f"{question.place}: the gold {question.gold!r:.60}, read as {MEANINGS[meaning]}, "
        f"is not an option among the {len(question.choices)} of its task"
    )


def as_task(question: Question, meaning: GoldIs, *, lettered: bool) -> dict[str, Any]:
    """The goal, gold and options of a question with choices. Choices that are `lettered` join the goal."""
    choices = question.choices
    if meaning == "value" and not lettered:
        return {"goal": question.goal, "gold": question.gold, "options": choices}
    if len(choices) > len(LETTERS):
        raise BadFile(
            f"{question.place}: it has {len(choices)} choices, and only {len(LETTERS)} can be lettered"
        )
    index, letters = question.chosen(meaning), list(LETTERS[: len(choices)])
    is_listed = choices_in(question.goal) == tuple(choices)
    goal = question.goal if is_listed else with_choices(question.goal, choices)
    by_text = meaning != "letter" and _can_be_told_apart(choices, letters)
    options, aliases = (choices, letters) if by_text else (letters, choices)
    return {
        "goal": goal,
        "gold": "" if index is None else options[index],
        "options": options,
        "aliases": aliases,
    }


def choices_in_goal(question: Question) -> dict[str, Any]:
    """The gold and options of a question that lists its own choices, as those of BIG-Bench Hard do."""
    if dashed := _LISTED_WITH_DASHES.search(question.goal):
        choices = [line.removeprefix("- ").strip() for line in dashed[1].strip().splitlines()]
        if Question("", "", question.gold, choices).chosen("value") is not None:
            return {"options": choices}
    listed = Question("", "", question.gold, list(choices_in(question.goal)))
    if (index := listed.chosen("letter")) is None:
        return {}
    return {
        "gold": LETTERS[index],
        "options": list(LETTERS[: len(listed.choices)]),
        "aliases": listed.choices,
    }


def _can_be_told_apart(choices: list[str], letters: list[str]) -> bool:
    """Whether a vote can be stored as its choice's text: no two are alike, and none looks like a letter."""
    values = [normalise_answer(choice) for choice in choices]
    rule = VoteRule(options=tuple(choices), aliases=tuple(letters))
    is_distinct = None not in values and len(set(values)) == len(values)
    looks_like_a_letter = any(len(value) == 1 and value.isalpha() for value in values if value)
    return (
        is_distinct
        and not looks_like_a_letter
        and values == [normalise_answer(each, rule) for each in letters]
    )
