"""`extra_body`: the fields that a spec adds to a model's request, for what only its server knows."""

from collections.abc import Mapping
from typing import Any

from boards.canonical import canonical

MOST_BYTES = 20_000
WEB_KEYS = (
    *("top_k", "min_p", "typical_p", "frequency_penalty", "presence_penalty"),
    *("repetition_penalty", "repeat_penalty", "stop", "verbosity"),
)
"""Others may choose a dearer model or tier, or lift the operator's limit on tokens."""

_OWN_FIELDS = {
    **{name: name for name in ("model", "temperature", "top_p", "max_tokens", "seed", "tools")},
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens"), "max_tokens"),
    "reasoning_effort": "reasoning_effort",
}
_CONVERSATION = (
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "stream",
    "n",
)


def checked_extra_body(body: dict[str, Any]) -> dict[str, Any]:
    """Refuses what would make the request differ from what the record shows of it."""
    for name in body:
        if name in _OWN_FIELDS:
            raise ValueError(f"Give {name!r} as the model's own {_OWN_FIELDS[name]}.")
        if name in _CONVERSATION:
            raise ValueError(f"{name!r} is Swarmboard's to set. Leave it out.")
    try:
        size = len(canonical(body))
    except (ValueError, TypeError):
        raise ValueError("It holds a value that JSON cannot.") from None
    if size > MOST_BYTES:
        raise ValueError(f"It may have at most {MOST_BYTES:,} bytes.")
    return body


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the body with `extra` on top. Tables that both have are merged in turn."""
    whole = dict(body)
    for name, value in extra.items():
        both_tables = isinstance(value, Mapping) and isinstance(whole.get(name), Mapping)
        whole[name] = merged(whole[name], value) if both_tables else value
    return whole
