"""Reads the one number that an answer names, exactly. Where words could change it, there is no number."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from boards.answers import number_words as words
from boards.answers.latex import without_bold
from boards.answers.spelling import undecorated

_WHOLE = r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?![\d/])|\d+"
_DECIMAL = rf"(?:{_WHOLE})(?:\.\d+)?|\.\d+"
_VULGAR = "[¼-¾⅐-⅞]"
_AMOUNT = re.compile(
    r"(?P<lead>(?:[a-z']++[:,]? )*?)[~≈]? ?"
    r"(?P<sign>[-+]|minus |negative )?(?P<currency>(?:us)?[$€£¥₹] ?)?(?P<late_sign>-)?"
    r"(?:"
    r"(?:(?P<whole>\d+)(?: and | |(?=\D)))?"
    rf"(?:(?P<vulgar>{_VULGAR})|\\frac\{{ ?(?P<top>-?(?:{_DECIMAL})) ?\}} ?\{{ ?(?P<bottom>{_DECIMAL}) ?\}})"
    r"|(?P<mixed>\d+)(?: and | )(?P<mixed_top>\d+)/(?P<mixed_bottom>\d+)"
    r"|(?P<steady>\d*\.\d*)\\overline\{(?P<repeating>\d+)\}"
    rf"|(?P<digits>{_DECIMAL})"
    r"(?:e(?P<exponent>[-+]?\d{1,2})"
    r"| ?(?:\\times|\\cdot|[x*\u00d7·]) ?10\^(?:\{(?P<power>-?\d{1,2})\}|(?P<bare_power>-?\d{1,2})))?"
    rf"(?: ?/ ?(?P<divisor>{_DECIMAL}))?"
    rf"|(?P<spelled>{words.SPELLED})\b"
    r")"
    r"(?P<half> and a half\b)?"
    rf"(?P<scales>(?: (?:{'|'.join(words.SCALES)})\b)*)(?P<rest>.*)"
)
_REASON = re.compile(r",? (?:because|since) .*| \((?=[^()]*[a-z]{2})[^()]*\)$")
_CARRIES_ON = re.compile(r" \((?:in|times|plus|minus|and|to|out of|divided|multiplied|remainder)\b")
_AFFIRMED = re.compile(r" is (?:(?:the|my) )?(?:(?:correct|right|final) )?(?:answer|vote|correct|right)$")
_UNIT_POWER = re.compile(r"(?<=[a-z]) ?(?:\^[23]|\^\{[23]\}|[²³])")
_UNITS = re.compile(r"(?:[a-z %°/$€£¥₹'.个元岁円]|(?<=[a-z])-(?=[a-z]))*")
_WORD = re.compile(r"[a-z']+")
_VARIABLE = re.compile(r"(?<![a-z\\'/])[a-z](?![a-z'])")
_TIMES_SIGN = re.compile(r"(?<=[\da-z)]) x (?=[\d$(])|(?<=\d)x(?=\d)")


def read_number(answer: str) -> Fraction | None:
    """The number that an unstyled answer names, or None if it names none, several, or may mean another."""
    if reason := _REASON.search(answer):
        if words.CHANGES_ITS_MIND.search(reason[0]) or _changes_the_amount(reason[0]):
            return None
        answer = answer[: reason.start()]
    working, _, result = _AFFIRMED.sub("", answer).rpartition("=")
    if working and not _leads_to_a_result(working):
        return None
    match = _AMOUNT.fullmatch(undecorated(without_bold(result)))
    if match is None or not _only_introduces(match["lead"], is_money=bool(match["currency"])):
        return None
    if _is_a_pronoun(match):
        return None
    try:
        amount = _amount(match)
    except ZeroDivisionError:
        return None
    factor = _factor_of_units(match["rest"], is_money=bool(match["currency"]))
    signs = [sign for sign in (match["sign"], match["late_sign"]) if sign and sign != "+"]
    if amount is None or factor is None or len(signs) > 1:
        return None
    return amount * factor * (-1 if signs else 1)


def is_a_doubtful_number(answer: str) -> bool:
    """Whether words that `read_number` refuses are still about a number, as "half of 8" is."""
    said = _WORD.findall(re.sub(r"\\[a-z]+", "", answer))
    has_a_number = re.search(r"\d", answer) or not words.SCALES.keys().isdisjoint(said)
    return bool(has_a_number) and not words.ONLY_ABOUT_NUMBERS.isdisjoint(said)


def _changes_the_amount(aside: str) -> bool:
    """A remark such as "(in thousands)" is part of the number, and one that shows the working is not."""
    if not aside.startswith(" ("):
        return False
    if re.search(r"\d", aside):
        return bool(_CARRIES_ON.match(aside))
    return not (words.CHANGE_A_NUMBER - {"is", "was", "but"}).isdisjoint(_WORD.findall(aside))


def _leads_to_a_result(working: str) -> bool:
    """Whether what follows the last = is the answer. It is not in `2x = 6`, `x = 1, y = 2` or `x >= 5`."""
    if re.search(r"[<>!≠≤≥]|\\(?:[lg]eq?|neq?|not)\b", working) or words.CHANGES_ITS_MIND.search(working):
        return False
    if not words.DENY.isdisjoint(_WORD.findall(working)):
        return False
    if "=" in working and re.search(r", |;| and |,[a-z]", working):
        return False
    subject = _TIMES_SIGN.sub("*", working.partition("=")[0])
    has_arithmetic = re.search(r"[\d+*/^²³-]|\\", subject)
    return not (has_arithmetic and _VARIABLE.search(subject))


def _only_introduces(lead: str, *, is_money: bool) -> bool:
    """Whether the words before a number leave it as it is, as "she earns about" does."""
    lead_words = _WORD.findall(lead)
    if any(word in words.CHANGE_WHAT_FOLLOWS or word.endswith("n't") for word in lead_words):
        return False
    telling = [word for word in lead_words if word not in words.FILLERS]
    if not telling or telling[-1] in words.INTRODUCE or f"{telling[-1]}:" in lead:
        return True
    # "Jordan changes 7" and "a tip of $3" state an amount. "The successor of 3" does not.
    has_a_verb = len(telling) > 1 and re.fullmatch(r"[a-z]{2,}(?:s|ed)", lead_words[-1])
    return bool(has_a_verb) or (is_money and lead_words[-1] == "of")


def _is_a_pronoun(match: re.Match[str]) -> bool:
    """As in "the one that Bob gave", or "one of these"."""
    is_only_one = match["spelled"] == "one" and not match["half"] and not match["scales"]
    return is_only_one and bool(match["rest"] or match["lead"].endswith("the "))


def _amount(match: re.Match[str]) -> Fraction | None:
    whole = match["whole"] or match["mixed"]
    amount = _simple_amount(match)
    if whole and not 0 < amount < 1:
        return None
    if match["half"] and (whole or amount.denominator != 1):
        return None
    amount += int(whole or 0) + Fraction(bool(match["half"]), 2)
    for scale in match["scales"].split():
        amount *= words.SCALES[scale]
    return amount


def _simple_amount(match: re.Match[str]) -> Fraction:
    if match["vulgar"]:
        return Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
    if match["top"]:
        return _exact(match["top"]) / _exact(match["bottom"])
    if match["mixed"]:
        return _exact(match["mixed_top"]) / _exact(match["mixed_bottom"])
    if match["repeating"]:
        places = len(match["steady"].partition(".")[2])
        nines = int("9" * len(match["repeating"]))
        return _exact(f"0{match['steady']}") + Fraction(int(match["repeating"]), nines * 10**places)
    if match["spelled"]:
        return Fraction(sum(words.SMALL[word] for word in _WORD.findall(match["spelled"])))
    exponent = int(match["exponent"] or match["power"] or match["bare_power"] or 0)
    return _exact(match["digits"]) * Fraction(10) ** exponent / _exact(match["divisor"] or "1")


def _exact(digits: str) -> Fraction:
    return Fraction(Decimal(digits.replace(",", "").replace(" ", "")))


def _factor_of_units(rest: str, *, is_money: bool) -> int | None:
    """What the text after a number multiplies it by: 1 for units, and None for anything doubtful."""
    rest = _UNIT_POWER.sub("", rest)
    factor = 1
    suffixes = words.MONEY_SUFFIXES if is_money else words.SUFFIXES
    if (attached := _WORD.match(rest)) and attached[0] in suffixes:
        factor, rest = suffixes[attached[0]], rest[attached.end() :]
    elif attached and attached[0] not in words.ATTACHED_UNITS:
        return None
    elif rest[:1] in ("万", "亿"):
        factor, rest = words.SUFFIXES[rest[0]], rest[1:]
    units = _WORD.findall(rest)
    if not _UNITS.fullmatch(rest) or not words.CHANGE_A_NUMBER.isdisjoint(units) or "n't" in rest:
        return None
    return None if _may_be_a_factor(rest, is_money=is_money) else factor


def _may_be_a_factor(rest: str, *, is_money: bool) -> bool:
    """Whether a number is followed by a variable, as in `2 x`, or by a scale, as in `$5 m`."""
    first, *others = rest.split() or [""]
    if is_money and first in words.MONEY_SUFFIXES:
        return True
    is_article = first == "a" and bool(others)
    return bool(re.fullmatch("[a-z]", first)) and first not in words.ONE_LETTER_UNITS and not is_article
