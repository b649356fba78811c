"""Finds a span's prompt and reply. Each function takes the attributes that it has read out of `rest`."""

from typing import Any

from runs.traces.reading.messages import Said, is_message, messages_in, said_in
from runs.traces.reading.spans import Span, as_text, decoded

_PROMPT_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_MOST_KEY_PARTS = 12


def prompt_of(span: Span, rest: dict[str, Any], *, is_model: bool) -> list[Said]:
    instructions = decoded(rest.pop("gen_ai.system_instructions", None))
    system = [said_in({"content": instructions}, "system")] if instructions else []
    if (adk := decoded(rest.pop("gcp.vertex.agent.llm_request", None))) and type(adk) is dict:
        config = adk.pop("config", None) or {}
        system += messages_in(config.pop("system_instruction", None), "system")
        messages = adk.pop("contents", None)
        rest["gcp.vertex.agent.llm_request"] = {**adk, "config": config}
        return system + messages_in(messages, "user")
    found = (
        _whole(span, rest, ("gen_ai.input.messages", "gen_ai.prompt"), "user")
        or _numbered(rest, ("llm.input_messages.", "gen_ai.prompt.", "llm.prompts."), "user")
        or [said_in(fields, _PROMPT_EVENTS[name]) for name, fields in _events(span) if name in _PROMPT_EVENTS]
        or _plain(rest, ("input.value", "langfuse.observation.input"), "user", is_model)
    )
    return [said for said in system + found if _holds_content(said)]


def reply_of(span: Span, rest: dict[str, Any], *, is_model: bool) -> list[Said]:
    whole = ("gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response", "final_result")
    plain = ("output.value", "traceloop.entity.output", "langfuse.observation.output", "ai.response.text")
    found = (
        _whole(span, rest, whole, "assistant")
        or _numbered(rest, ("llm.output_messages.", "gen_ai.completion."), "assistant")
        or [_choice(fields) for name, fields in _events(span) if name == "gen_ai.choice"]
        or _plain(rest, plain, "assistant", is_model)
    )
    return [said for said in found if said.role not in ("user", "system", "tool") and _holds_content(said)]


def take(rest: dict[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if name in rest:
            return rest.pop(name)
    return None


def _holds_content(said: Said) -> bool:
    return bool(said.text or said.reasoning or said.calls or said.results)


def _whole(span: Span, rest: dict[str, Any], names: tuple[str, ...], role: str) -> list[Said]:
    """All the messages in one attribute, of the span or, in older conventions, of one of its events."""
    value = take(rest, names)
    for _, attributes in span.events:
        value = take(attributes, names) if value is None else value
    return [] if value is None else messages_in(value, role)


def _numbered(rest: dict[str, Any], prefixes: tuple[str, ...], role: str) -> list[Said]:
    """Messages that are spread over attributes such as `llm.input_messages.0.message.role`."""
    nested: dict[str, Any] = {}
    for name in [name for name in rest if name.startswith(prefixes)]:
        *path, last = name.split(".", _MOST_KEY_PARTS)[2:]
        if not path or not path[0].isdecimal():
            continue
        holder = nested
        for part in path:
            holder = holder.setdefault(part, {})
        holder[last] = rest.pop(name)
    return [said_in(_with_parts(message), role) for message in _with_lists(nested) or ()]


def _with_lists(nested: Any) -> Any:
    if type(nested) is not dict:
        return nested
    if all(key.isdecimal() for key in nested):
        return [_with_lists(nested[key]) for key in sorted(nested, key=int)]
    return {key: _with_lists(value) for key, value in nested.items()}


def _with_parts(message: dict[str, Any]) -> dict[str, Any]:
    """OpenLLMetry writes a list of typed parts as JSON, in the attribute that otherwise holds the text."""
    parts = decoded(message.get("content"))
    is_parts = type(parts) is list and parts and all(type(part) is dict and "type" in part for part in parts)
    has_text = is_parts and any(part["type"] == "text" and "text" in part for part in parts)
    return {**message, "content": parts} if has_text else message


def _events(span: Span) -> list[tuple[str, dict[str, Any]]]:
    """The older conventions' events, which some senders give as a list in one attribute."""
    listed = decoded(span.attributes.get("events"))
    in_attribute = [each for each in listed if type(each) is dict] if type(listed) is list else []
    events = [*span.events, *((as_text(each.get("event.name")), each) for each in in_attribute)]
    return [(name, _event_body(fields)) for name, fields in events]


def _event_body(fields: dict[str, Any]) -> dict[str, Any]:
    body = decoded(fields.get("gen_ai.event.content"))
    return body if type(body) is dict else {**fields, "content": decoded(fields.get("content"))}


def _choice(fields: dict[str, Any]) -> Said:
    message = decoded(fields.get("message"))
    if type(message) is dict:
        return said_in(message, "assistant")
    return said_in({"content": message or fields.get("content")}, "assistant")


def _plain(rest: dict[str, Any], names: tuple[str, ...], role: str, is_model: bool) -> list[Said]:
    """A span's own input or output. An agent's is often a dump of its state, which nobody said."""
    name = next((name for name in names if name in rest), None)
    if name is None:
        return []
    value = decoded(rest[name])
    is_said = type(value) is str or is_message(value)
    if is_said or (is_model and type(value) is list):
        return messages_in(rest.pop(name), role)
    return messages_in(value, role) if is_model else []
