"""A member that is a language model."""

import asyncio
import random
from collections.abc import Iterable
from typing import cast

import pydantic_ai
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from runs.members.base import Context, Message, Reply, ToolCall, Turn, TurnError
from runs.members.endpoints import find_endpoint
from runs.members.model_errors import PassingError, explain
from runs.members.tools import TOOLS
from runs.spec.members import ModelChoice, ModelSpec
from runs.spec.server_config import load_operator
from runs.system.redaction import without_secrets

BACK_OFF_SECONDS = (0.5, 1, 2, 4, 8)
# Rate limits are mostly by the minute, so the waits must add up to one.
RATE_LIMIT_PATIENCE = 4

# The banner comes with an online version check.
pydantic_ai.BANNER_ENABLED = False


class ModelMember:
    def __init__(self, choice: ModelChoice, tools: bool = False) -> None:
        self.endpoint = find_endpoint(choice)
        self.sampling = choice.sampling()
        self.tools = [ToolDefinition(**tool) for tool in TOOLS] if tools else []

    async def reply(self, turn: Turn) -> Reply:
        conversation = _conversation(turn.messages())
        waits = iter(BACK_OFF_SECONDS)
        while True:
            try:
                return self._as_reply(await self._call(conversation, has_answered=bool(turn.history)))
            except PassingError as error:
                if (wait := next(waits, None)) is None:
                    raise TurnError(
                        f"{error} Tried {len(BACK_OFF_SECONDS) + 1} times.",
                        "rate_limit" if error.rate_limit else "service",
                    ) from None
                wait *= RATE_LIMIT_PATIENCE if error.rate_limit else 1
                # Members of one round fail together, and should not all come back together.
                await asyncio.sleep((error.retry_after or wait) + random.uniform(0, wait / 2))

    async def _call(self, conversation: list[ai.ModelMessage], has_answered: bool) -> ai.ModelResponse:
        try:
            async with self.endpoint.http_client() as http:
                return await model_request(
                    self.endpoint.connect(http),
                    conversation,
                    model_settings=cast(ModelSettings, self.sampling),
                    model_request_parameters=ModelRequestParameters(function_tools=self.tools),
                    instrument=False,
                )
        except Exception as error:
            raise await explain(error, self.endpoint, has_answered) from None

    def _as_reply(self, response: ai.ModelResponse) -> Reply:
        def clean(text: str | None) -> str:
            return without_secrets(text or "", [self.endpoint.key])

        return Reply(
            text=clean(response.text),
            reasoning=clean(response.thinking),
            finish_reason=response.finish_reason,
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            model=response.model_name or self.endpoint.model,
            parameters=self.sampling,
            tool_calls=tuple(
                ToolCall(call.tool_call_id, call.tool_name, clean(_arguments(call)))
                for call in response.tool_calls
            ),
        )


def _arguments(call: ai.ToolCallPart) -> str:
    """As the model wrote them, even if that is not JSON."""
    return call.args if isinstance(call.args, str) else call.args_as_json_str()


def _conversation(messages: Iterable[Message]) -> list[ai.ModelMessage]:
    conversation: list[ai.ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            conversation.append(_response(message))
        elif conversation and isinstance(last := conversation[-1], ai.ModelRequest):
            last.parts = [*last.parts, _request_part(message)]
        else:
            conversation.append(ai.ModelRequest([_request_part(message)]))
    return conversation


def _response(message: Message) -> ai.ModelResponse:
    calls = [ai.ToolCallPart(call.name, call.arguments, call.id) for call in message.tool_calls]
    return ai.ModelResponse([*([ai.TextPart(message.text)] if message.text else []), *calls])


def _request_part(message: Message) -> ai.ModelRequestPart:
    if message.answers:
        return ai.ToolReturnPart(message.answers.name, message.text, message.answers.id)
    return ai.SystemPromptPart(message.text) if message.role == "system" else ai.UserPromptPart(message.text)


def build(spec: ModelChoice, context: Context) -> ModelMember:
    tools = isinstance(spec, ModelSpec) and spec.tools
    return ModelMember(load_operator().model_for(spec), tools=tools)
