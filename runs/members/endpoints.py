"""Where a model is, which key goes there, and the client that speaks its dialect."""

import os
import re
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

import httpx2
from pydantic_ai.models import Model

from runs.members.base import SetupError
from runs.spec.members import ModelChoice, endpoint_url

COMPATIBLE = "compatible"
NO_KEY = "no-key"
CONNECT_SECONDS = 10
LISTING_SECONDS = 3
# The driver ends a turn at its own limit. This only has to be longer.
READ_SECONDS = 24 * 3600

_PROVIDERS = {
    "openai": ("https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "anthropic": ("https://api.anthropic.com", ("ANTHROPIC_API_KEY",)),
    "google": ("https://generativelanguage.googleapis.com", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
}
_ADDRESS_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
_KEY_HEADERS = {"anthropic": "x-api-key", "google": "x-goog-api-key"}
_PLAIN_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
    | {"anthropic-version", "anthropic-beta"}
)


class NotAModelServer(Exception):
    """The message says what came back instead."""


@dataclass(frozen=True)
class Endpoint:
    dialect: str
    model: str
    url: str
    is_providers_own: bool
    key_variable: str | None
    key: str = field(repr=False)

    def http_client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            verify=_certificates(),
            timeout=httpx2.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
            follow_redirects=False,
            event_hooks={
                "request": [] if self.is_providers_own else [self._only_own_credentials],
                "response": [_refuse_web_sites],
            },
        )

    async def _only_own_credentials(self, request: httpx2.Request) -> None:
        """The client libraries add headers from the environment that are meant for their own provider."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self.key and self.dialect in _KEY_HEADERS:
            request.headers[_KEY_HEADERS[self.dialect]] = self.key
        elif self.key:
            request.headers["authorization"] = f"Bearer {self.key}"

    async def served_models(self) -> list[str]:
        """What an OpenAI-compatible server lists. Nothing if it will not say."""
        with suppress(httpx2.HTTPError, NotAModelServer, ValueError, LookupError, TypeError):
            if self.dialect == COMPATIBLE:
                async with self.http_client() as http:
                    listing = await http.get(f"{self.url.rstrip('/')}/models", timeout=LISTING_SECONDS)
                return [str(model["id"]) for model in listing.json()["data"]]
        return []

    def connect(self, http: httpx2.AsyncClient) -> Model:
        """The libraries' own retries are off, so that all providers get the same ones."""
        connect = {"anthropic": _anthropic, "google": _google}.get(self.dialect, _openai)
        return connect(self, self.key or NO_KEY, http)


def find_endpoint(choice: ModelChoice) -> Endpoint:
    dialect, _, model = choice.model.partition(":")
    if dialect not in _PROVIDERS:
        dialect, model = COMPATIBLE, choice.model
    if choice.base_url:
        url, variables = choice.base_url, []
    elif dialect in _PROVIDERS:
        url, variables = _PROVIDERS[dialect][0], list(_PROVIDERS[dialect][1])
        if not choice.api_key_env:
            url = _gateway(_ADDRESS_VARIABLES[dialect]) or url
    else:
        raise SetupError(
            f"Nothing says where the model {choice.model!r} is. Give its server as base_url, start it with "
            "openai:, anthropic: or google:, or define it under [models] in swarmboard.toml."
        )
    if dialect in _KEY_HEADERS:
        url = re.sub(r"/v1(beta)?/?$", "", url)  # These libraries add the version themselves.
    _load_library(dialect)
    variable, key = _find_key([choice.api_key_env] if choice.api_key_env else variables)
    return Endpoint(dialect, model, url, url.rstrip("/") == _PROVIDERS.get(dialect, [""])[0], variable, key)


def _gateway(variable: str) -> str | None:
    """Where this is set, the key beside it is the gateway's, and must not go to the provider."""
    url = os.environ.get(variable, "").strip()
    try:
        return endpoint_url(url) if url else None
    except ValueError as error:
        raise SetupError(f"{variable} cannot be used. {error}") from None


def _find_key(variables: list[str]) -> tuple[str | None, str]:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise SetupError(f"The key in {variable} holds characters that no key has. Copy it again.")
            return variable, key
    if variables:
        raise SetupError(f"This model needs a key. Set {variables[0]} in the environment that runs it.")
    return None, ""


def _load_library(dialect: str) -> None:
    """Now and not at the first call, where the import would stall every other member's turn."""
    try:
        import_module(f"pydantic_ai.models.{'openai' if dialect == COMPATIBLE else dialect}")
    except ImportError:
        raise SetupError(f"Models from {dialect} need an extra: install swarmboard[{dialect}].") from None


async def _refuse_web_sites(response: httpx2.Response) -> None:
    if response.is_redirect:
        raise NotAModelServer("a redirect, which is not followed as it could take the key elsewhere")
    if response.is_success and "html" in response.headers.get("content-type", ""):
        raise NotAModelServer("a web page")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _openai(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)
    if endpoint.dialect != COMPATIBLE:
        return OpenAIChatModel(endpoint.model, provider=OpenAIProvider(openai_client=client))
    # Some local servers ignore max_completion_tokens, and all of them know max_tokens.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    provider = OpenAICompatibleProvider(COMPATIBLE, openai_client=client, profile=profile)
    return OpenAIChatModel(endpoint.model, provider=provider)


def _anthropic(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(base_url=endpoint.url, api_key=key, http_client=http, max_retries=0)
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client))


def _google(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=endpoint.url, http_client=http)
    return GoogleModel(endpoint.model, provider=provider)
