"""Chat content, which tools store as text, as null, or as a list of typed parts."""

import json
from typing import Any

_PROMPTERS = frozenset({"user", "human", "system", "developer"})
_REASONING = frozenset(
    {"reasoning", "reasoning_content", "reasoning_text", "thinking", "redacted_thinking", "think", "thought"}
)


def kind_for(author: str) -> str:
    return "ask" if author.casefold() in _PROMPTERS else "tell"


def text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    parts = content if isinstance(content, list) else [content]
    return "\n\n".join(filter(None, map(_part_text, parts)))


def unshown(content: Any) -> dict[str, Any]:
    """The field that keeps content which `text_of` can only describe."""
    return {} if content is None or isinstance(content, str) else {"content": content}


def _part_text(part: Any) -> str:
    match part:
        case str():
            return part
        case {"type": str(kind)} if kind in _REASONING:
            return ""
        # Gemini and Bedrock mark reasoning in ways of their own.
        case {"thought": True} | {"reasoningContent": _}:
            return ""
        case {"text": str(text)} | {"call_id": _, "content": str(text)}:
            return text
        case {"function": dict(call)}:
            return _part_text(call)
        case {"name": str(name), "arguments": arguments} | {"function": str(name), "arguments": arguments}:
            written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            return f"Calls `{name}` with {written}"
        case {"type": "image" | "image_url" | "audio" | "video" | "document" as medium}:
            return f"[{medium.removesuffix('_url')}]"
        case {"data": str()} if len(part) == 1:
            return "[image]"
    return json.dumps(part, ensure_ascii=False)
