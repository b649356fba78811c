"""Removes the parts of LaTeX that change how an answer looks and not what it is."""

import re

from boards.answers.spelling import undecorated

_STYLE = r"boxed|fbox|mbox|text(?:bf|it|rm|sf|tt|normal)?|math(?:bf|it|rm|sf)|emph|boldsymbol|bm"
_STYLED = re.compile(rf"\\(?:{_STYLE}) ?\{{((?:[^{{}}]|\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}})*)\}}")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:left|right|bigg?[lr]?|displaystyle)(?![a-z])|(?<!\\)\\!", ""),
        (r"\{,\}", ","),
        (r"(?<!\\)\\[,;: ]|\\q?quad|(?<=\w)~", " "),
        (r"\\([$%#&])", r"\1"),
        (r"\^ ?(?:\\circ|\{\\circ\})|\\degree", "°"),
        (r"\\[dtc]frac", r"\\frac"),
        (r"\\frac ?(\d|\\pi|\{[^{}]*\}) ?(\d|\\pi|[a-z])", r"\\frac{\1}{\2}"),
        (r"\\frac ?(\d|\\pi) ?\{", r"\\frac{\1}{"),
        (r"\\frac\{\{([^{}]*)\}\}", r"\\frac{\1}"),
        (r"\\sqrt ?(\d|[a-z](?![a-z]))", r"\\sqrt{\1}"),
        (r"\\[()\[\]](?<!\\\\.)|\$([^$]+)\$(?!\d)", r"\1"),
    )
]
_BOLD = re.compile(r"\*\*(?!\d)|(?<![\w*)}])\*\*")


def unstyled(answer: str) -> str:
    """An answer in plain form, without its decoration, fonts, boxes and spacing commands."""
    answer = undecorated(answer)
    if "\\" in answer or "$" in answer or "{" in answer:
        while (opened := _STYLED.sub(r" \1 ", answer)) != answer:
            answer = opened
        for pattern, replacement in _REWRITES:
            answer = pattern.sub(replacement, answer)
    return undecorated(" ".join(answer.split()))


def without_bold(answer: str) -> str:
    """Removes Markdown's bold from inside an answer, and leaves the power in 2**3."""
    return _BOLD.sub("", answer)
