"""Separates a model's reasoning from what it says, by the markers that open models put around it."""

import re
from collections.abc import Iterator

from boards.answers.rule import NEWEST_READER

# Qwen, DeepSeek, GLM and Phi; EXAONE; Seed, MiniMax and LongCat; gpt-oss behind some gateways.
_TAG_NAME = r"(?:(?:seed:|mm:|longcat_)?think(?:ing)?|thoughts?|reasoning)"
_OPENING = (
    rf"<{_TAG_NAME}>",
    r"\[THINK\]",  # Magistral
    r"◁think▷",  # Kimi
    r"<\|(?:begin_of_thought|START_THINKING|inner_prefix)\|>",  # OpenThinker, Command A, Apertus
    r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?",  # gpt-oss
    r"\A(?-i:analysis(?=[A-Z]))",  # gpt-oss, from a server that drops special tokens
    r"<\|channel>thought|<unused94>(?:thought)?",  # Gemma
    r"\AHere (?:is my thought process|are my reasoning steps):(?=[\s\S]*?(?:Here is my response:|\[BEGIN F))",
)
_CLOSING = (
    rf"</{_TAG_NAME}>",
    r"\[/THINK\]",
    r"◁/think▷",
    r"<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>",
    r"<channel\|>|<unused95>",
)
# These begin the reply proper, so all that comes before them is reasoning.
_FINAL = (
    r"(?:<\|start\|>assistant)?<\|channel\|>final(?:<\|message\|>)?",
    r"(?-i:assistantfinal)",
    r"\[BEGIN FINAL RESPONSE\]",  # Apriel
)
_FRAME = r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|end|return)\|>|\[END FINAL RESPONSE\]"
_CLOSING_IN_WORDS = "Here is my response:"  # Granite

# A marker straight after a backtick is being talked about, not used.
_MARKERS = {
    1: re.compile(r"(?<!`)(?:(?P<opens><think(?:ing)?>)|(?P<closes></think(?:ing)?>))", re.IGNORECASE),
    2: re.compile(
        r"(?=[<\[◁ah])(?<!`)"
        rf"(?:(?P<opens>{'|'.join(_OPENING)})|(?P<closes>{'|'.join(_CLOSING)})|(?P<final>{'|'.join(_FINAL)})"
        rf"|(?P<frame>{_FRAME})|(?P<closes_if_open>{_CLOSING_IN_WORDS}))",
        re.IGNORECASE,
    ),
}
_HINTS = ("<", "[", "◁", "analysis", "assistantfinal", _CLOSING_IN_WORDS)


def split_reasoning(text: str, reader: int = NEWEST_READER) -> tuple[str, str]:
    """Returns a reply's reasoning, and the rest of it. Reasoning that is never closed runs to the end."""
    thought: list[str] = []
    said: list[str] = []
    for start, end, is_reasoning in _stretches(text, reader):
        if piece := text[start:end].strip():
            (thought if is_reasoning else said).append(piece)
    return "\n".join(thought), "\n".join(said)


def without_reasoning(text: str) -> str:
    """Blanks out the reasoning, so that every other word keeps its position in the text."""
    pieces, position = [], 0
    for start, end, is_reasoning in _stretches(text, NEWEST_READER):
        if not is_reasoning:
            gap = "\n".rjust(start - position) if start > position else ""
            pieces += [gap, text[start:end]]
            position = end
    return "".join(pieces)


def _stretches(text: str, reader: int) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each stretch between markers, and whether it is reasoning."""
    markers = _MARKERS[reader].finditer(text) if any(hint in text for hint in _HINTS) else ()
    depth = start = 0
    for marker in markers:
        role = marker.lastgroup
        if role == "closes_if_open" and (depth == 0 or not text.startswith("Here ")):
            continue
        # Some chat templates put the opening marker in the prompt, so the reply has only the closing one.
        opened_in_prompt = start == 0 and (role in ("closes", "final") or _ends_a_channel(text, marker))
        yield start, marker.start(), depth > 0 or opened_in_prompt
        if role == "opens":
            depth += 1
        elif role == "final":
            depth = 0
        elif role != "frame":
            depth = max(depth - 1, 0)
        start = marker.end()
    yield start, len(text), depth > 0


def _ends_a_channel(text: str, marker: re.Match[str]) -> bool:
    return text.startswith("<|end|><|start|>", marker.start())
