"""Works out which of a list of options an answer names, such as `B) Paris` or `Rust, because it is fast`."""

import re
from collections.abc import Callable, Mapping

from boards.answers.latex import without_bold
from boards.answers.spelling import undecorated

_LEAD = re.compile(
    r"(?:(?:the|my) )?(?:(?:correct|right|best|final) )?(?:answer|solution|option|choice|letter)(?: is)?:? "
)
_LABEL = re.compile(
    r"[(\[]? ?(?P<label>[a-z]|\d{1,2}) ?(?:[)\]][.:]?|[.:](?= )| [-—](?= )|(?= \())(?P<rest>.*)"
)
_BRACKETED_LABEL = re.compile(r"\(?(?P<label>[a-j])\) (?![-+*/^=])(?P<rest>.+)")
_REMARK = re.compile(r"[,;.:] | [-—] | (?=\()| (?=(?:because|since|is (?:the )?(?:correct|right|best))\b)")
_ANOTHER_LABEL = re.compile(r"(?<![\w'])(?<!\w\()[a-j]\)|\b(?:or|and|option|wait,?|actually,?|is) [b-j]\b")
_DOUBT = re.compile(
    r"^\W*(?:or|and|nor)\b|\b(?:wrong|incorrect|wait|actually|unless|instead)\b"
    r"|^\W*(?:is|was|would be|can)(?: ?not|n't)\b|^\W*[a-j]\W*$"
)
_DENIAL = re.compile(r"\W*(?:no|not|never)\b")


def chosen(answer: str, names: Mapping[str, str], comparable: Callable[[str], str | None]) -> str | None:
    """The option that an unstyled answer names. `names` gives the option for each name that it has."""

    def named(words: str) -> str | None:
        words = undecorated(words)
        return names.get(words) or names.get(comparable(words) or "")

    if option := named(answer):
        return option
    answer = undecorated(without_bold(answer))
    while lead := _LEAD.match(answer):
        answer = undecorated(answer[lead.end() :])
    if option := named(answer):
        return option
    if (labelled := _LABEL.fullmatch(answer)) and (option := names.get(labelled["label"])):
        if described := named(labelled["rest"]):
            return option if described == option else None
        return option if _leaves_it_standing(labelled["rest"], option, names) else None
    if labelled and labelled["label"].isalpha() and not _has_letters(names):
        return named(labelled["rest"])
    remark = _REMARK.search(answer)
    if remark and (option := named(answer[: remark.start()])):
        rest = answer[remark.end() :]
        return option if _leaves_it_standing(rest, option, names) and not _DENIAL.match(rest) else None
    return None


def label_of(answer: str) -> str | None:
    """The letter of `B) Paris`, for a vote that has no list of options."""
    labelled = _BRACKETED_LABEL.fullmatch(without_bold(answer))
    if labelled is None or _DOUBT.search(labelled["rest"]) or _ANOTHER_LABEL.search(labelled["rest"]):
        return None
    return labelled["label"]


def _has_letters(names: Mapping[str, str]) -> bool:
    return "a" in names and "b" in names


def _leaves_it_standing(remark: str, option: str, names: Mapping[str, str]) -> bool:
    """Whether the words after a choice neither take it back nor name another."""
    if _DOUBT.search(remark) or (_has_letters(names) and _ANOTHER_LABEL.search(remark)):
        return False
    others = (name for name, other in names.items() if other != option and name not in ("a", "i"))
    return not any(re.search(rf"(?<![\w']){re.escape(name)}(?![\w+#])", remark) for name in others)
