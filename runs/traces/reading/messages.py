"""Reads chat messages in the shapes that the GenAI conventions, the providers and LangChain give them."""

from dataclasses import dataclass
from typing import Any

from runs.traces.reading.spans import as_text, decoded

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool", "developer": "system"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat")
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")
_CALL_PARTS = ("tool_call", "tool_use", "tool-call", "function_call")
_RESULT_PARTS = ("tool_call_response", "tool_result", "tool-result", "function_call_output")
_WRAPPERS = ("messages", "choices", "contents", "candidates", "output")
REDACTED = "__REDACTED__"
"""What OpenInference sends in place of content that is switched off."""


@dataclass(frozen=True, slots=True)
class ToolUse:
    name: str
    id: str = ""
    arguments: str = ""
    result: str | None = None


@dataclass(slots=True)
class Said:
    """One message of a prompt or a reply."""

    role: str
    text: str = ""
    name: str = ""
    reasoning: str = ""
    calls: tuple[ToolUse, ...] = ()
    results: tuple[ToolUse, ...] = ()


def messages_in(value: Any, role: str) -> list[Said]:
    """Returns the messages that a value holds. `role` is for those that state none, such as plain text."""
    value = decoded(value)
    if type(value) is dict and not is_message(value):
        value = next((value[key] for key in _WRAPPERS if type(value.get(key)) is list), value)
    if type(value) is list and value and all(map(is_message, value)):
        return [said_in(message, role) for message in value]
    if is_message(value):
        return [said_in(value, role)]
    return [Said(role, as_text(value))] if value not in (None, "", [], {}, REDACTED) else []


def is_message(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if "role" in value or "parts" in value or value.get("type") in (*_CALL_PARTS, *_RESULT_PARTS):
        return True
    return value.get("type") == "reasoning" or unwrapped(value) is not value


def is_langchain_message(value: Any) -> bool:
    if type(value) is not dict or "role" in value or "source" in value:
        return False
    return ("lc" in value or value.get("type") in _LANGCHAIN_TYPES) and unwrapped(value) is not value


def unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """Returns a message's own fields, out of a provider's choice or one of LangChain's three envelopes."""
    match message:
        case {"role": _}:
            return message
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)} if "Message" in kind:
            return {"role": kind.partition("Message")[0].lower(), **fields}
        case {"type": str(kind), "data": dict(fields)} if kind in _LANGCHAIN_TYPES:
            return {"role": kind, **fields}
        case {"type": str(kind), "content": _} if kind in _LANGCHAIN_TYPES:
            return {"role": kind, **message}
        case {"message": dict(inner)} | {"content": {"parts": _} as inner}:
            return dict(inner)
    return message


def said_in(message: dict[str, Any], role: str) -> Said:
    message = unwrapped(message)
    stated = str(message.get("role") or role).lower()
    said = Said(_ROLES.get(stated, stated), name=as_text(message.get("name")))
    if "role" not in message and "type" in message:
        # OpenAI's Responses API lists calls and their results beside the messages.
        _add_part(said, message)
        said.role, said.name = "tool" if said.results else "assistant", ""
        return said
    content = message.get("parts") or message.get("content") or message.get("contents")
    for part in content if type(content) is list else (content,):
        _add_part(said, part)
    if len(message) > 2 or not content:
        _add_openai_fields(said, message)
    if said.role == "tool" and not said.results:
        answered = as_text(message.get("tool_call_id") or message.get("id"))
        said.results, said.text = (ToolUse(said.name, answered, result=said.text),), ""
    return said


def _add_openai_fields(said: Said, message: dict[str, Any]) -> None:
    calls = decoded(message.get("tool_calls"))
    for call in (*(calls if type(calls) is list else ()), message.get("function_call")):
        if type(call) is dict:
            said.calls += (_call(call.get("tool_call", call)),)
    said.text = said.text or as_text(message.get("refusal"))
    said.reasoning = said.reasoning or as_text(message.get("reasoning_content"))


def _add_part(said: Said, part: Any) -> None:
    if type(part) is not dict:
        if part != REDACTED:
            said.text = _joined(said.text, as_text(part))
        return None
    if "message_content" in part:
        return _add_part(said, part["message_content"])
    kind = part.get("type")
    words = first_of(part, "content", "text", "refusal", "thinking", "summary")
    if kind in _REASONING_PARTS or part.get("thought") is True:
        said.reasoning = _joined(said.reasoning, as_text(words or None))
    elif kind in _TEXT_PARTS and (kind or type(words) is str):
        _add_part(said, words)
    elif kind in _CALL_PARTS or "function_call" in part:
        said.calls += (_call(part.get("function_call", part)),)
    elif kind in _RESULT_PARTS or "function_response" in part:
        said.results += (_result(part.get("function_response", part)),)
    else:
        said.text = _joined(said.text, f"[{kind}]" if type(kind) is str else as_text(part))
    return None


def _call(call: Any) -> ToolUse:
    if type(call) is not dict:
        return ToolUse(as_text(call))
    function = call["function"] if type(call.get("function")) is dict else call
    arguments = first_of(function, "arguments", "args", "input")
    return ToolUse(as_text(first_of(function, "name", "toolName")), _call_id(call), as_text(arguments))


def _result(part: Any) -> ToolUse:
    if type(part) is not dict:
        return ToolUse("", result=as_text(part))
    result = first_of(part, "response", "result", "output", "content")
    if type(result) is list and all(type(each) is dict and each.get("type") == "text" for each in result):
        result = "\n\n".join(as_text(each.get("text")) for each in result)
    return ToolUse(as_text(first_of(part, "name", "toolName")), _call_id(part), result=as_text(result))


def _call_id(part: dict[str, Any]) -> str:
    return as_text(first_of(part, "call_id", "tool_use_id", "toolCallId", "id"))


def first_of(fields: dict[str, Any], *names: str) -> Any:
    """Returns the value under the first of these names that has one."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _joined(earlier: str, later: str) -> str:
    return f"{earlier}\n\n{later}" if earlier and later else earlier or later
