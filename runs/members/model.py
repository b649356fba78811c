"""A member that is a language model."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from runs.members.base import Context, Message, Reply, Turn, TurnError, UnusableSetting
from runs.members.ceilings import Ceiling
from runs.members.connections import exchange
from runs.members.dialects.base import Setup, checked_json
from runs.members.dialects.choosing import dialect_for
from runs.members.endpoints import Endpoint, find_endpoint, server_at
from runs.members.gate import Gate, Request
from runs.members.gates import PARTY, gate_to
from runs.members.model_errors import CallFailure, Diagnosis
from runs.members.prices import price_of
from runs.members.routes import Route, route_to
from runs.members.token_counts import PromptCounts, guess_tokens, with_usage
from runs.spec.members import ModelChoice, ModelSpec
from runs.spec.server_config import load_operator
from runs.system.redaction import without_secrets

LISTING_SECONDS = 3
USUAL_REPLY_TOKENS = 500


class ModelMember:
    """One serves every seat that has the same model and settings."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.endpoint = setup, setup.endpoint
        self.price = price_of(setup.choice)
        self._dialect = dialect_for(setup)
        self._server = server_at(setup.endpoint.url)
        self._ceiling = Ceiling.of(setup.choice)
        self._parameters = setup.choice.sampling()
        self._prompt_counts = PromptCounts()
        self._has_answered = False

    async def reply(self, turn: Turn) -> Reply:
        return await self.ask(turn.messages(), has_answered=bool(turn.history))

    async def ask(self, messages: Sequence[Message], *, has_answered: bool = False) -> Reply:
        """Calls the model through its server's gate. Raises `TurnError` if no usable reply comes."""
        gate = gate_to(self._server)
        prompt_tokens = guess_tokens(message.text for message in messages)
        guessed_tokens = prompt_tokens + (self.setup.choice.max_tokens or USUAL_REPLY_TOKENS)
        request = Request(self.endpoint.model, PARTY.get(), self._ceiling, guessed_tokens)
        reply = await gate.call(request, partial(self._try, messages, prompt_tokens, gate, has_answered))
        self._has_answered = True
        self._refuse_if_cut(messages, reply)
        return reply

    async def _try(
        self, messages: Sequence[Message], prompt_tokens: int, gate: Gate, has_answered: bool
    ) -> Reply:
        try:
            return self._finished(await self._dialect.ask(messages), prompt_tokens)
        except TurnError as error:
            error.paid = error.paid and self._finished(error.paid, prompt_tokens)
            raise
        except CallFailure as failure:
            # Another member's answers say nothing of this one's settings.
            answered_lately = self._has_answered and gate.has_answered(self.endpoint.model)
            diagnosis = Diagnosis(
                self.endpoint,
                self.setup.route,
                server_has_answered=has_answered or gate.has_answered(),
                model_has_answered=has_answered or answered_lately,
            )
            raise await diagnosis.of(failure, self._served_models) from None

    def _finished(self, reply: Reply, prompt_tokens: int) -> Reply:
        """Returns the reply as the record keeps it: priced, with its settings, and without the key."""
        clean = partial(without_secrets, secrets=[self.endpoint.key])
        reply = with_usage(reply, prompt_tokens)
        cost = reply.cost
        # What the server says that it charged is better than the list, and the spec's own price is best.
        if self.price and (cost is None or self.setup.choice.price):
            cost = self.price.of(reply.input_tokens, reply.output_tokens, reply.cached_tokens)
        return replace(
            reply,
            text=clean(reply.text),
            reasoning=clean(reply.reasoning),
            sent_back=clean(reply.sent_back),
            tool_calls=tuple(replace(call, arguments=clean(call.arguments)) for call in reply.tool_calls),
            parameters=self._parameters,
            cost=cost,
        )

    def _refuse_if_cut(self, messages: Sequence[Message], reply: Reply) -> None:
        # A template leaves out old reasoning, so a prompt with that in it may rightly shrink.
        if self.endpoint.provider or reply.usage_estimated or any(message.sent_back for message in messages):
            return
        if least := self._prompt_counts.least_if_cut(messages, reply):
            raise TurnError(
                f"The conversation no longer fits the context of {self.endpoint.model}. It has at least "
                f"{least:,} tokens, and the server read only {reply.input_tokens:,}, without saying so. "
                "For Ollama, raise OLLAMA_CONTEXT_LENGTH.",
                "overflow",
                paid=reply,
            )

    async def _served_models(self) -> list[str]:
        """What an OpenAI-compatible server lists. Nothing if it will not say."""
        endpoint = self.endpoint
        if endpoint.provider is None and not endpoint.is_azure:
            with suppress(CallFailure, TimeoutError, LookupError, TypeError):
                async with asyncio.timeout(LISTING_SECONDS):
                    answer = await exchange(
                        endpoint.url_of("models"), self.setup.route, endpoint.key_headers()
                    )
                return [str(model["id"]) for model in checked_json(answer)["data"]]
        return []


def build(spec: ModelChoice, context: Context) -> ModelMember:
    choice = load_operator().model_for(spec)
    endpoint = find_endpoint(choice, with_key=context.will_call)
    route = route_to(endpoint.url) if context.will_call else Route(None, None, None)
    settings = choice.model_dump_json(include=set(ModelChoice.model_fields))
    member = _member(settings, endpoint, route, isinstance(spec, ModelSpec) and spec.tools)
    if member.price is None and context.run and context.run.conditions.dollars:
        raise UnusableSetting(
            f"The price of {spec.model!r} is not known, so a budget in dollars would not hold. Give it "
            "price = {input = …, output = …}, in dollars for a million tokens, or give a budget in tokens."
        )
    return member


@lru_cache(maxsize=512)
def _member(settings: str, endpoint: Endpoint, route: Route, tools: bool) -> ModelMember:
    """An experiment seats the same few models thousands of times."""
    return ModelMember(Setup(ModelChoice.model_validate_json(settings), endpoint, route, tools))
