"""The entries that spans become, beside posts and deliveries."""

import re
from typing import TypedDict

from boards.entry_types import Table, declare


class Traced(TypedDict, total=False):
    """What the entries that stand for a span have in common. Each also holds what its span reported."""

    member: str
    pieces: Table


class ContentOff(TypedDict):
    setting: str


MODEL_CALL = declare("model_call", Traced)
TOOL_CALL = declare("tool_call", Traced)
HANDOFF = declare("handoff", Traced)
TOOL_OUTPUT = declare("tool_output", Traced)
OTHER_SPAN = declare("span", Traced)
CONTENT_OFF = declare("content_off", ContentOff)

CALLS = (TOOL_CALL, HANDOFF)
FROM_SPANS = (MODEL_CALL, *CALLS, TOOL_OUTPUT, OTHER_SPAN)

_NAMED_TEXTS = ("span", "prompt", "reply", "reasoning", "arguments", "result", "error")
_NAME = re.compile(r'\{"name": ?"(.*?)", ?"trace"')


def name_in(span_text: str) -> str:
    """Returns the span's name, with which that text begins. The rest may hold marks, and so not be JSON."""
    named = _NAME.match(span_text)
    return named[1] if named else span_text


def text_number(name: str) -> int:
    """References give a text's number, as a string in `data` would cost a digest of its own."""
    return _NAMED_TEXTS.index(name) if name in _NAMED_TEXTS else len(_NAMED_TEXTS) + int(name.split()[-1])


def text_name(number: int) -> str:
    return _NAMED_TEXTS[number] if number < len(_NAMED_TEXTS) else f"attribute {number - len(_NAMED_TEXTS)}"
