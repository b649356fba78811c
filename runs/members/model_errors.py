"""What a failed model call means: try again, fail the turn, or stop because the set-up is wrong."""

from collections.abc import Iterator

import httpx2
from pydantic_ai import exceptions as ai

from boards.text import listed
from runs.members.base import SetupError, TurnError
from runs.members.endpoints import COMPATIBLE, Endpoint, NotAModelServer
from runs.system.redaction import without_secrets

DETAIL_CHARS = 400
PASSING_STATUSES = (408, 409, 425, 429)


class PassingError(TurnError):
    def __init__(self, message: str, retry_after: float | None = None, *, rate_limit: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.rate_limit = retry_after, rate_limit


async def explain(error: Exception, endpoint: Endpoint, has_answered: bool) -> TurnError:
    """A server that has answered this member before is rightly set up, so its troubles may pass."""
    if isinstance(error, ai.ModelHTTPError):
        return await _refused(error, endpoint, has_answered)
    causes = list(_causes(error))
    detail = _shown(str(causes[-1]) or type(causes[-1]).__name__, endpoint)
    if instead := next((cause for cause in causes if isinstance(cause, NotAModelServer)), None):
        failure = PassingError if has_answered else SetupError
        return failure(f"{endpoint.url} answered with {instead}. Check base_url.")
    if not has_answered and "[SSL" in detail:
        advice = "Check https:// against http:// in base_url, and that its certificate is trusted here."
        return SetupError(f"No secure connection to {endpoint.url} could be made. {advice} ({detail})")
    if not has_answered and any(isinstance(c, httpx2.ConnectError | httpx2.ConnectTimeout) for c in causes):
        return SetupError(
            f"Nothing answers at {endpoint.url}. Check base_url, and that the server is up. ({detail})"
        )
    if isinstance(error, ai.ModelConnectionError) or any(
        isinstance(c, httpx2.TransportError) for c in causes
    ):
        return PassingError(f"The connection to {endpoint.url} failed. ({detail})")
    if isinstance(error, ai.UserError):
        return SetupError(f"{endpoint.model} cannot be called in this way. ({detail})")
    if isinstance(error, ai.ContentFilterError):
        return TurnError(f"The provider's content filter stopped the reply. ({detail})", "refusal")
    return PassingError(f"The answer from {endpoint.url} is not a model's reply. ({detail})")


async def _refused(error: ai.ModelHTTPError, endpoint: Endpoint, has_answered: bool) -> TurnError:
    status, url, model = error.status_code, endpoint.url, endpoint.model
    said = f"(HTTP {status}: {_shown(_message(error.body), endpoint)})"
    if isinstance(error, ai.ModelQuotaExceededError):
        return SetupError(f"The account at {url} has no credit or quota left. {said}")
    if status in PASSING_STATUSES or status >= 500:
        trouble = "is limiting requests" if status == 429 else "failed"
        return PassingError(
            f"The server at {url} {trouble}. {said}", error.retry_after, rate_limit=status == 429
        )
    if isinstance(error, ai.ModelContextWindowExceededError):
        return TurnError(f"The conversation no longer fits the context of {model}. {said}", "overflow")
    if status in (401, 403) or isinstance(error, ai.ModelAuthenticationError) or "API key" in said:
        if endpoint.key_variable:
            return SetupError(f"The server at {url} refused the key in {endpoint.key_variable}. {said}")
        return SetupError(f"The server at {url} wants a key. Name its variable in api_key_env. {said}")
    if has_answered:
        return TurnError(f"The server at {url} refused the request. {said}", "service")
    return SetupError(f"The server at {url} {await _what_is_wrong(endpoint, status)} {said}")


async def _what_is_wrong(endpoint: Endpoint, status: int) -> str:
    """Servers answer a wrong name, a wrong path and a wrong setting with much the same status."""
    served, url, model = await endpoint.served_models(), endpoint.url.rstrip("/"), endpoint.model
    if model in served:
        return f"has the model {model!r}, but refused the request. Check the member's settings."
    if served:
        return f"does not list the model {model!r}. It serves: {_shown(listed(served, 8), endpoint)}."
    refused = f"refused a request for the model {model!r}."
    if status in (404, 405) and endpoint.dialect == COMPATIBLE and not url.endswith("/v1"):
        return f"{refused} Check base_url, which is usually {url.partition('/v1/')[0]}/v1."
    return f"{refused} Check the model's name, its settings and base_url."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _message(body: object) -> str:
    if isinstance(body, dict):
        for name in ("error", "message", "detail"):
            if body.get(name):
                return _message(body[name])
    return str(body or "no reason given")


def _shown(text: str, endpoint: Endpoint) -> str:
    return " ".join(without_secrets(text, [endpoint.key]).split())[:DETAIL_CHARS]
