"""OpenAI's Chat Completions, which local servers and gateways speak too.

It is spoken directly. The client libraries take a second to load and ten times the CPU for a call, and
they drop the fields in which these servers differ.
"""

import json
from collections.abc import Sequence
from typing import Any

from runs.members.base import Message, Reply, ToolCall
from runs.members.connections import exchange
from runs.members.dialects.base import Declined, Setup, checked_json
from runs.members.model_errors import BrokenOff, Rejection, Unreadable
from runs.members.tools import TOOLS
from runs.spec.extra_body import merged

_FINISH_REASONS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "stop_sequence", "end_turn"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("tool_calls", "function_call"), "tool_call"),
    "content_filter": "content_filter",
}
# The server gave up part of the way through: OpenRouter's word, vLLM's and DeepSeek's.
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# DeepSeek's field, vLLM's and Ollama's, and OpenRouter's, which carries other providers' signatures.
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_MOST_TOKENS = 10**9


class ChatDialect:
    def __init__(self, setup: Setup) -> None:
        self.setup, endpoint = setup, setup.endpoint
        self._url = endpoint.url_of("chat/completions")
        self._headers = {"content-type": "application/json", **endpoint.key_headers()}
        # Reasoning models refuse max_tokens, and some local servers ignore max_completion_tokens.
        is_openais = endpoint.provider is not None or endpoint.is_azure
        self._limit_field = "max_completion_tokens" if is_openais else "max_tokens"

    async def ask(self, messages: Sequence[Message]) -> Reply:
        limit_field = self._limit_field
        try:
            return await self._ask(messages, limit_field)
        except Rejection as rejection:
            is_bad_request = rejection.status in (400, 422)
            if not (is_bad_request and self.setup.choice.max_tokens and _wants_other_limit(rejection)):
                raise
        other_field = "max_completion_tokens" if limit_field == "max_tokens" else "max_tokens"
        reply = await self._ask(messages, other_field)
        self._limit_field = other_field
        return reply

    async def _ask(self, messages: Sequence[Message], limit_field: str) -> Reply:
        request = json.dumps(self._request(messages, limit_field)).encode()
        body = checked_json(await exchange(self._url, self.setup.route, self._headers, request))
        try:
            return self._reply_in(body)
        except (LookupError, TypeError, AttributeError):
            raise Unreadable(body if isinstance(body, str) else json.dumps(body)) from None

    def _request(self, messages: Sequence[Message], limit_field: str) -> dict[str, Any]:
        settings = self.setup.choice.sampling()
        extra_body = settings.pop("extra_body", {})
        if "max_tokens" in settings:
            settings[limit_field] = settings.pop("max_tokens")
        request = {
            "model": self.setup.endpoint.model,
            "messages": [*map(self._message, messages)],
            **settings,
        }
        # Some servers stream unless they are told not to.
        request["stream"] = False
        if self.setup.tools:
            request["tools"] = [*map(_tool, TOOLS)]
        return merged(request, extra_body)

    def _message(self, message: Message) -> dict[str, Any]:
        if message.answers:
            return {"role": "tool", "tool_call_id": message.answers.id, "content": message.text}
        if not (message.tool_calls or message.sent_back):
            return {"role": message.role, "content": message.text}
        kept = self.setup.unpack(message)
        kept = kept if isinstance(kept, dict) else {}
        sent = {"role": "assistant", "content": message.text or None, **kept.get("reasoning", {})}
        if message.tool_calls:
            extras = kept.get("calls", {})
            sent["tool_calls"] = [{**_call(call), **extras.get(call.id, {})} for call in message.tool_calls]
        return sent

    def _reply_in(self, body: Any) -> Reply:
        choice = body["choices"][0]
        if choice.get("error") or choice.get("finish_reason") in _BROKEN_OFF:
            raise BrokenOff.of(choice.get("finish_reason"), choice.get("error"))
        finish_reason = _FINISH_REASONS.get(choice.get("finish_reason"))
        # Azure leaves out the message that its filter has stopped.
        message = choice.get("message") or {} if finish_reason == "content_filter" else choice["message"]
        text, thinking = _texts_in(message.get("content"))
        calls = [*map(_tool_call, enumerate(message.get("tool_calls") or ()))]
        reply = Reply(
            text=text,
            reasoning=_string(message.get("reasoning_content") or message.get("reasoning")) or thinking,
            finish_reason=finish_reason,
            model=_string(body.get("model")) or self.setup.endpoint.model,
            tool_calls=tuple(calls),
            sent_back=self._to_send_back(message, calls),
            **_usage_in(body.get("usage") or {}),
        )
        if not (text or calls) and (message.get("refusal") or finish_reason == "content_filter"):
            raise Declined(_string(message.get("refusal")), reply, self.setup.endpoint)
        return reply

    def _to_send_back(self, message: dict[str, Any], calls: list[ToolCall]) -> str:
        """Where there are tools, DeepSeek refuses a conversation without its reasoning, even an empty one."""
        if not self.setup.tools:
            return ""
        reasoning = {name: message[name] for name in _REASONING_FIELDS if message.get(name) is not None}
        # Google's compatible API signs the call itself.
        extras = {
            call.id: {"extra_content": given["extra_content"]}
            for call, given in zip(calls, message.get("tool_calls") or (), strict=True)
            if given.get("extra_content")
        }
        return self.setup.pack({"reasoning": reasoning, "calls": extras}) if reasoning or extras else ""


def _wants_other_limit(rejection: Rejection) -> bool:
    words = rejection.whole.lower()
    is_unknown = any(
        word in words for word in ("unsupported", "not supported", "unrecognized", "not permitted")
    )
    return is_unknown and "max_completion_tokens" in words


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    function = {"name": tool["name"], "description": tool["description"]}
    return {"type": "function", "function": {**function, "parameters": tool["parameters_json_schema"]}}


def _call(call: ToolCall) -> dict[str, Any]:
    """Servers refuse a conversation that holds arguments which are not JSON, even their own model's."""
    try:
        is_object = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    arguments = call.arguments if is_object else "{}"
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _tool_call(numbered: tuple[int, dict[str, Any]]) -> ToolCall:
    index, call = numbered
    arguments = call["function"].get("arguments") or "{}"
    as_written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(_string(call.get("id")) or f"call_{index}", _string(call["function"]["name"]), as_written)


def _texts_in(content: Any) -> tuple[str, str]:
    """Returns the reply and the reasoning in a message's content, which some servers give as parts."""
    if content is None or isinstance(content, str):
        return content or "", ""
    said = [part["text"] for part in content if part.get("type") == "text"]
    thought = [
        _texts_in(part.get("thinking") or part.get("text"))[0]
        for part in content
        if part.get("type") in ("thinking", "reasoning")
    ]
    return "".join(said), "".join(thought)


def _usage_in(usage: dict[str, Any]) -> dict[str, Any]:
    input_tokens, output_tokens = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    reasoning_tokens = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    # Google and xAI charge for reasoning, but count it only in the total.
    uncounted = _count(usage, "total_tokens") - input_tokens - output_tokens
    if input_tokens and output_tokens and uncounted > 0:
        output_tokens, reasoning_tokens = output_tokens + uncounted, reasoning_tokens or uncounted
    cached_tokens = _count(usage.get("prompt_tokens_details"), "cached_tokens")
    cost = usage.get("cost")
    return {
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "reasoning_tokens": reasoning_tokens,
        "cached_tokens": cached_tokens or _count(usage, "prompt_cache_hit_tokens"),
        # OpenRouter says what it charged.
        "cost": cost if isinstance(cost, int | float) and 0 <= cost < _MOST_TOKENS else None,
    }


def _count(table: object, name: str) -> int:
    count = table.get(name) if isinstance(table, dict) else None
    return int(count) if isinstance(count, int | float) and 0 < count < _MOST_TOKENS else 0


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
