"""The entries that spans become, beside posts and deliveries."""

MODEL_CALL = "model_call"
TOOL_CALL = "tool_call"
HANDOFF = "handoff"
TOOL_OUTPUT = "tool_output"
OTHER_SPAN = "span"
CONTENT_OFF = "content_off"

CALLS = (TOOL_CALL, HANDOFF)
FROM_SPANS = (MODEL_CALL, *CALLS, TOOL_OUTPUT, OTHER_SPAN)

_NAMED_TEXTS = ("span", "prompt", "reply", "reasoning", "arguments", "result", "error")


def text_number(name: str) -> int:
    """References give a text's number, as a string in `data` would cost a digest of its own."""
    return _NAMED_TEXTS.index(name) if name in _NAMED_TEXTS else len(_NAMED_TEXTS) + int(name.split()[-1])


def text_name(number: int) -> str:
    return _NAMED_TEXTS[number] if number < len(_NAMED_TEXTS) else f"attribute {number - len(_NAMED_TEXTS)}"
