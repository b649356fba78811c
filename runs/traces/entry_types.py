"""The entries that spans become, beside posts and deliveries."""

import re

MODEL_CALL = "model_call"
TOOL_CALL = "tool_call"
HANDOFF = "handoff"
TOOL_OUTPUT = "tool_output"
OTHER_SPAN = "span"
CONTENT_OFF = "content_off"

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
