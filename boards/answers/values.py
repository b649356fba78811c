"""Turns an answer into the form in which it is compared with other answers and with the gold."""

import re
from collections import defaultdict
from functools import lru_cache, partial

from boards.answers import first_reader
from boards.answers.choices import chosen, label_of
from boards.answers.expressions import TooHard, as_latex, simplest
from boards.answers.latex import unstyled
from boards.answers.numbers import is_a_doubtful_number, read_number
from boards.answers.rule import AnswerType, VoteRule
from boards.answers.spelling import MAX_ANSWER_CHARS, prepared, shortest, with_millions_attached

_STRUCK_OUT = re.compile(r"~~.+~~|\\cancel")
# Peeling off the final stop would change these: the digits of 0.333… go on, and $5!$ is a factorial.
_ENDLESS = re.compile(r"\.\d+ ?(?:\.\.\.|…)")
_FACTORIAL = re.compile(r"(?<=\d)!(?= ?[}$\\])")
_MAY_BE_A_VERSION = re.compile(r"[1-9]\d?\.[12]0")
_RATIONAL = re.compile(r"-? ?(?:\d+|\\frac\{\d+\}\{\d+\})")
_LONGEST_REMEMBERED = 100


def normalise_answer(answer: str, rule: VoteRule) -> str | None:
    # The same few answers come again and again. Mathematics has a time limit, so it could come out otherwise.
    is_worth_keeping = len(answer) <= _LONGEST_REMEMBERED and rule.type != "math"
    return _remembered(answer, rule) if is_worth_keeping else _normalised(answer, rule)


@lru_cache(maxsize=4096)
def _remembered(answer: str, rule: VoteRule) -> str | None:
    return _normalised(answer, rule)


def _normalised(answer: str, rule: VoteRule) -> str | None:
    if rule.reader == 1:
        value = first_reader.comparable(answer, rule.type)
        return value if not rule.options or value in _allowed_by_first_reader(rule) else None
    bare = _bare(answer, rule.type)
    if not bare:
        return None
    if rule.options:
        return chosen(bare, _names(rule), partial(_comparable, type=rule.type))
    return (rule.type != "number" and label_of(bare)) or _comparable(bare, rule.type)


def type_for(gold: str) -> AnswerType:
    """The type under which answers should be compared with a gold answer, going by how it is written."""
    bare = _bare(gold, "math")
    # Words after a number are its units where LaTeX sets them apart. "12 Monkeys" is a title.
    has_units = re.search(r"\d\s*(?:\\[,; ]|~)?\s*\\(?:text|mbox|mathrm)", gold)
    is_a_figure = has_units or re.fullmatch(r"-?[$€£]?-?[\d., /]*\d ?[%°]?", bare)
    if is_a_figure and read_number(bare) is not None:
        return "number"
    return "math" if as_latex(bare) and re.search(r"[-\\^√π+=/]|\d[a-z,]", bare) else "text"


def is_mathematics(gold: str) -> bool:
    """Whether a gold answer is a number or an expression that can be compared by its value."""
    if _MAY_BE_A_VERSION.fullmatch(gold.strip()) or type_for(gold) == "text":
        return False
    return normalise_answer(gold, VoteRule("math")) is not None


def _bare(answer: str, type: AnswerType) -> str:
    plain = prepared(answer if type == "text" else with_millions_attached(answer)) or ""
    if _STRUCK_OUT.search(plain) or (type != "text" and _ENDLESS.search(plain)):
        return ""
    return unstyled(plain if type == "text" else _FACTORIAL.sub(r"!\\cdot 1", plain))


def _comparable(bare: str, type: AnswerType) -> str | None:
    if type == "text":
        return bare or None
    if (number := read_number(bare)) is not None:
        return shortest(number)
    return _expression(bare) if type == "math" and not is_a_doubtful_number(bare) else None


def _expression(bare: str) -> str | None:
    """Mathematics in its simplest form. What is not mathematics stays as text."""
    latex = as_latex(bare)
    try:
        simple = simplest(latex) if latex else None
    except TooHard:
        return None
    if simple is None or len(simple) > MAX_ANSWER_CHARS:
        return (latex.replace(" ", "") if latex else bare) or None
    number = read_number(simple.replace(" ", "")) if _RATIONAL.fullmatch(simple) else None
    return simple if number is None else shortest(number)


@lru_cache(maxsize=256)
def _names(rule: VoteRule) -> dict[str, str]:
    """The option that each name stands for. A name that two options share stands for neither."""
    values = [normalise_answer(option, VoteRule(rule.type)) for option in rule.options]
    meanings = defaultdict(set)
    for value, alias in zip(values, rule.aliases, strict=False):
        meanings[_bare(alias, "text")].add(value)
    aliases = {name: options.pop() for name, options in meanings.items() if len(options) == 1}
    spellings = {_bare(option, rule.type): value for option, value in zip(rule.options, values, strict=True)}
    names = aliases | spellings | {value: value for value in values}
    return {name: value for name, value in names.items() if name and value}


@lru_cache(maxsize=256)
def _allowed_by_first_reader(rule: VoteRule) -> frozenset[str | None]:
    return frozenset(first_reader.comparable(option, rule.type) for option in rule.options)
