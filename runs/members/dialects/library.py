"""Anthropic's and Google's APIs and OpenAI's Responses API, through pydantic-ai and our own connections."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import httpx2
import pydantic_ai
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from runs.members.base import Message, Reply, SetupError, ToolCall, TurnError
from runs.members.connections import Answer, exchange
from runs.members.dialects.base import Declined, Setup, checked_json
from runs.members.endpoints import ANTHROPIC, GOOGLE, OPENAI
from runs.members.model_errors import BrokenOff, CallFailure, Rejection, Unreadable, shown
from runs.members.tools import TOOLS
from runs.spec.extra_body import merged

NO_KEY = "no-key"
READ_SECONDS = 24 * 3600
"""The job ends a call at its own limit. The libraries' limit only has to be longer."""

_SET_BY_THE_CONNECTION = frozenset({"host", "content-length", "accept-encoding", "connection"})
_PLAIN_HEADERS = frozenset({"accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta"})
_BAD_TOOL_CALLS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")

# The banner comes with an online version check.
pydantic_ai.BANNER_ENABLED = False

type Send = Callable[[str, dict[str, str], dict[str, Any]], Awaitable[Answer]]
"""Takes a request's address, headers and body."""


class LibraryDialect:
    def __init__(self, setup: Setup, *, responses_api: bool, send: Send | None = None) -> None:
        self.setup = setup
        http = httpx2.AsyncClient(
            transport=_Transport(setup, send or self._send), timeout=READ_SECONDS, trust_env=False
        )
        self._model = _connect(setup, http, responses_api)
        self._settings = _settings(setup, responses_api)
        self._tools = [ToolDefinition(**tool) for tool in TOOLS] if setup.tools else []

    async def ask(self, messages: Sequence[Message]) -> Reply:
        try:
            response = await model_request(
                self._model,
                self._conversation(messages),
                model_settings=self._settings,
                model_request_parameters=ModelRequestParameters(function_tools=self._tools),
                instrument=False,
            )
        except Exception as error:
            raise self._failure_in(error) from None
        return self._reply_in(response)

    async def _send(self, url: str, headers: dict[str, str], body: dict[str, Any]) -> Answer:
        answer = await exchange(url, self.setup.route, headers, json.dumps(body).encode())
        checked_json(answer)
        return answer

    def _failure_in(self, error: Exception) -> Exception:
        """The libraries wrap what our connection raises."""
        endpoint = self.setup.endpoint
        if ours := next((cause for cause in _causes(error) if isinstance(cause, CallFailure)), None):
            return ours
        if isinstance(error, errors.ModelHTTPError):
            return Rejection(error.status_code, error.body, error.retry_after)
        detail = shown(str(error) or type(error).__name__, endpoint)
        if isinstance(error, errors.UserError):
            return SetupError(f"{endpoint.model} cannot be called in this way. ({detail})")
        if isinstance(error, errors.ContentFilterError):
            return TurnError(f"The provider's content filter stopped the reply. ({detail})", "refusal")
        return Unreadable(detail)

    def _reply_in(self, response: ai.ModelResponse) -> Reply:
        usage, details = response.usage, response.provider_details or {}
        # A call that Gemini wrote badly is its own doing: it is told so, as for a reply that was cut off.
        if response.finish_reason == "error" and details.get("finish_reason") not in _BAD_TOOL_CALLS:
            raise BrokenOff.of(details.get("finish_reason"), details.get("error"))
        reasoning_counts = ("reasoning_tokens", "thoughts_tokens", "thinking_tokens")
        reply = Reply(
            text=response.text or "",
            reasoning=response.thinking or "",
            finish_reason=response.finish_reason,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=max(usage.details.get(name, 0) for name in reasoning_counts),
            cached_tokens=usage.cache_read_tokens,
            model=response.model_name or self.setup.endpoint.model,
            tool_calls=tuple(map(_tool_call, response.tool_calls)),
            sent_back=self._to_send_back(response),
        )
        if response.finish_reason == "content_filter" and not (reply.text or reply.tool_calls):
            raise Declined(details.get("refusal"), reply, self.setup.endpoint)
        return reply

    def _to_send_back(self, response: ai.ModelResponse) -> str:
        """Providers sign the reasoning that led to a tool call, and refuse the tool's result without it."""
        is_signed = any(isinstance(part, ai.ThinkingPart) or part.provider_details for part in response.parts)
        if not (self.setup.tools and is_signed):
            return ""
        bare = ai.ModelResponse(
            response.parts, model_name=response.model_name, provider_name=response.provider_name
        )
        (dumped,) = ai.ModelMessagesTypeAdapter.dump_python([bare], mode="json", exclude_none=True)
        return self.setup.pack([{name: dumped[name] for name in dumped.keys() - {"timestamp", "usage"}}])

    def _conversation(self, messages: Sequence[Message]) -> list[ai.ModelMessage]:
        conversation: list[ai.ModelMessage] = []
        for message in messages:
            if message.role == "assistant":
                conversation.append(self._response(message))
            elif conversation and isinstance(last := conversation[-1], ai.ModelRequest):
                last.parts = [*last.parts, _request_part(message)]
            else:
                conversation.append(ai.ModelRequest([_request_part(message)]))
        return conversation

    def _response(self, message: Message) -> ai.ModelResponse:
        kept = self.setup.unpack(message)
        if isinstance(kept, list) and (message.tool_calls or message.text):
            signed = cast(ai.ModelResponse, ai.ModelMessagesTypeAdapter.validate_python(kept)[0])
            answered = {call.id for call in message.tool_calls}
            parts = [
                part
                for part in signed.parts
                if not isinstance(part, ai.ToolCallPart) or part.tool_call_id in answered
            ]
            if any(not isinstance(part, ai.ThinkingPart) for part in parts):
                return replace(signed, parts=parts)
        calls = [ai.ToolCallPart(call.name, call.arguments, call.id) for call in message.tool_calls]
        return ai.ModelResponse([*([ai.TextPart(message.text)] if message.text else []), *calls])


class _Transport(httpx2.AsyncBaseTransport):
    def __init__(self, setup: Setup, send: Send) -> None:
        self.setup, self.send = setup, send

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        endpoint = self.setup.endpoint
        headers = {
            name: value for name, value in request.headers.items() if name not in _SET_BY_THE_CONNECTION
        }
        if not endpoint.is_providers_own:
            # The libraries add headers from the environment that are meant for their own provider.
            plain = {name: value for name, value in headers.items() if name in _PLAIN_HEADERS}
            headers = plain | endpoint.key_headers()
        url = request.url.copy_merge_params(endpoint.query) if endpoint.query else request.url
        body = merged(json.loads(await request.aread()), self.setup.choice.extra_body or {})
        answer = await self.send(str(url), headers, body)
        content_type = {"content-type": answer.headers.get("content-type", "application/json")}
        return httpx2.Response(answer.status, headers=content_type, content=answer.body)


def _settings(setup: Setup, responses_api: bool) -> ModelSettings:
    settings = setup.choice.sampling()
    settings.pop("extra_body", None)
    is_openai = setup.endpoint.provider not in (ANTHROPIC, GOOGLE)
    if effort := settings.pop("reasoning_effort", None):
        if is_openai:
            settings["openai_reasoning_effort"] = effort
        else:
            settings["thinking"] = False if effort == "none" else effort
    if responses_api:
        # Unlike Chat Completions, it would otherwise keep every conversation.
        settings["openai_store"] = False
    return cast(ModelSettings, settings)


def _connect(setup: Setup, http: httpx2.AsyncClient, responses_api: bool) -> Model:
    """The libraries' own retries are off, so that all providers get the gate's."""
    endpoint, key = setup.endpoint, setup.endpoint.key or NO_KEY
    try:
        if endpoint.provider == ANTHROPIC:
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AsyncAnthropic(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)
            return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=anthropic))
        if endpoint.provider == GOOGLE:
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            google = GoogleProvider(api_key=key, base_url=endpoint.url, http_client=http)
            return GoogleModel(endpoint.model, provider=google)
    except ImportError:
        company = (endpoint.provider or OPENAI).company
        raise SetupError(f"Models from {company} need an extra: install swarmboard[{company}].") from None

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)
    model_class = OpenAIResponsesModel if responses_api else OpenAIChatModel
    return model_class(endpoint.model, provider=OpenAIProvider(openai_client=openai))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _tool_call(call: ai.ToolCallPart) -> ToolCall:
    """Its arguments are as the model wrote them, even if that is not JSON."""
    arguments = call.args if isinstance(call.args, str) else call.args_as_json_str()
    return ToolCall(call.tool_call_id, call.tool_name, arguments)


def _request_part(message: Message) -> ai.ModelRequestPart:
    if message.answers:
        return ai.ToolReturnPart(message.answers.name, message.text, message.answers.id)
    return ai.SystemPromptPart(message.text) if message.role == "system" else ai.UserPromptPart(message.text)
