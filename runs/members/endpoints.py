"""Where a model is, which dialect it speaks, and which key goes there."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from runs.members.base import SetupError
from runs.spec.members import ModelChoice, endpoint_url


@dataclass(frozen=True, slots=True)
class Provider:
    """What a prefix in a model's name stands for."""

    company: str
    url: str
    key_variables: tuple[str, ...]
    address_variable: str
    key_header: str | None = None
    """Without one, the key is sent as a bearer token."""
    responses_api: bool = False


_OPENAI = ("openai", "https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL")
OPENAI = Provider(*_OPENAI)
OPENAI_RESPONSES = Provider(*_OPENAI, responses_api=True)
ANTHROPIC = Provider(
    "anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "x-api-key"
)
GOOGLE = Provider(
    "google",
    "https://generativelanguage.googleapis.com",
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "GOOGLE_GEMINI_BASE_URL",
    "x-goog-api-key",
)
PROVIDERS = {"openai": OPENAI, "openai-responses": OPENAI_RESPONSES, "anthropic": ANTHROPIC, "google": GOOGLE}
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


@dataclass(frozen=True)
class Endpoint:
    provider: Provider | None
    """None for any OpenAI-compatible server."""
    model: str
    url: str
    query: str
    """Azure's `api-version`, or nothing."""
    key_variable: str | None
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_providers_own(self) -> bool:
        return self.provider is not None and self.url.rstrip("/") == self.provider.url

    @property
    def is_azure(self) -> bool:
        return bool(self.query) or self.host.endswith(_AZURE_HOSTS)

    def url_of(self, path: str) -> str:
        return f"{self.url.rstrip('/')}/{path}{'?' if self.query else ''}{self.query}"

    def key_headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        if self.provider and self.provider.key_header:
            return {self.provider.key_header: self.key}
        # Azure's dated API takes only Entra's tokens, which are JSON Web Tokens, as bearer tokens.
        if self.query and not self.key.startswith("eyJ"):
            return {"api-key": self.key}
        return {"authorization": f"Bearer {self.key}"}


def split_name(name: str) -> tuple[Provider | None, str]:
    """Returns the provider that a model's name begins with, if any, and the name that its server knows."""
    prefix, _, model = name.partition(":")
    return (PROVIDERS[prefix], model) if prefix in PROVIDERS else (None, name)


def find_endpoint(choice: ModelChoice, *, with_key: bool = True) -> Endpoint:
    provider, model = split_name(choice.model)
    url, _, query = address_of(choice).partition("?")
    if provider in (ANTHROPIC, GOOGLE):
        url = re.sub(r"/v1(beta)?/?$", "", url)  # Their libraries add the version themselves.
    if choice.api_key_env:
        variables: tuple[str, ...] = (choice.api_key_env,)
    else:
        variables = provider.key_variables if provider and not choice.base_url else ()
    return Endpoint(provider, model, url, query, *_find_key(variables if with_key else ()))


def address_of(choice: ModelChoice) -> str:
    if choice.base_url:
        return choice.base_url
    provider, _ = split_name(choice.model)
    if provider is None:
        raise SetupError(
            f"Nothing says where the model {choice.model!r} is. Give its server as base_url, start it with "
            "openai:, anthropic: or google:, or define it under [models] in swarmboard.toml."
        )
    gateway = None if choice.api_key_env else _gateway(provider.address_variable)
    return gateway or provider.url


def server_at(url: str) -> str:
    """Names a server the same, however its address is spelled."""
    parts = urlsplit(url)
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
    port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    path = re.sub(r"(/v1(beta)?)?/*$", "", parts.path)
    return f"{host}:{port}{path}"


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _gateway(variable: str) -> str | None:
    """Where this is set, the key beside it is the gateway's, and must not go to the provider."""
    url = os.environ.get(variable, "").strip()
    try:
        return endpoint_url(url) if url else None
    except ValueError as error:
        raise SetupError(f"{variable} cannot be used. {error}") from None


def _find_key(variables: tuple[str, ...]) -> tuple[str | None, str]:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise SetupError(f"The key in {variable} holds characters that no key has. Copy it again.")
            return variable, key
    if variables:
        raise SetupError(f"This model needs a key. Set {variables[0]} in the environment that runs it.")
    return None, ""
