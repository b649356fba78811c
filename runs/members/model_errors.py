"""What a failed model call means: try again, fail the turn, or stop because the set-up is wrong."""

import json
import math
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from boards.causes import Cause
from boards.text import listed
from runs.members.base import ServiceError, SetupError, TurnError
from runs.members.endpoints import Endpoint
from runs.members.routes import Route
from runs.system.redaction import without_secrets

DETAIL_CHARS = 400
SEARCHED_CHARS = 10_000
PASSING_STATUSES = (408, 409, 425, 429)
MOST_BROKEN_REPLIES = 8
"""Half a reply may be charged for, so it is not asked for again and again until the time limit."""

# The statuses that OpenAI and Anthropic give to the errors that they sometimes send without one.
_STATUS_OF_CODE = {
    "context_length_exceeded": 400,
    "content_filter": 400,
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "model_not_found": 404,
    "insufficient_quota": 429,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
# These come as a 429 or a 400, but waiting does not help.
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_hard_limit|(spend|usage)_limit_(exceeded|reached)|credit.balance"
    r"|exceeded_current_quota|\"quotaId\": ?\"\w*PerDay"
)
_OVERFLOW = re.compile(
    r"context.(length|size|window)|maximum model length|prompt is too long|input is too long"
    r"|reduce the length of the messages|exceeds the maximum number of tokens|`inputs` tokens \+",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy|ResponsibleAIPolicy|was flagged|flagged_input")
_GOOGLES_DELAY = re.compile(r"\"retryDelay\": ?\"(\d{1,9}(?:\.\d+)?)s\"")


class PassingError(ServiceError):
    """The same request may succeed later."""

    def __init__(self, message: str, cause: Cause = "service", retry_after: float | None = None) -> None:
        super().__init__(message, cause)
        self.retry_after = retry_after
        self.most_tries = math.inf


class CallFailure(Exception):
    """What a dialect raises. `Diagnosis` says what it means."""


class NotAModelServer(CallFailure):
    """The message says what came back instead."""


class Unreadable(CallFailure):
    """A success came back that holds no reply."""


@dataclass
class Unreachable(CallFailure):
    stage: Literal["proxy", "connect", "secure", "exchange"]
    detail: str


@dataclass
class Rejection(CallFailure):
    """The server's own account of an error."""

    status: int
    body: object
    retry_after: float | None = None

    @classmethod
    def of(cls, status: int, body: object, headers: Mapping[str, str]) -> "Rejection":
        """Takes the status from the body if the error came inside a success."""
        return cls(status if status >= 400 else _status_in(body), body, _retry_after(headers, body))

    @property
    def message(self) -> str:
        return _message(self.body)

    @property
    def whole(self) -> str:
        return _as_text(self.body)


@dataclass
class BrokenOff(CallFailure):
    """The server gave up part of the way through a reply."""

    rejection: Rejection

    @classmethod
    def of(cls, finish_reason: object, error: object) -> "BrokenOff":
        said = error or f"the reply broke off, with the finish reason {finish_reason!r}"
        return cls(Rejection.of(200, {"error": said}, {}))


@dataclass(frozen=True)
class Diagnosis:
    endpoint: Endpoint
    route: Route
    server_has_answered: bool
    model_has_answered: bool
    """A model that has answered is rightly set up, so its troubles may pass."""

    async def of(self, failure: CallFailure, served_models: Callable[[], Awaitable[list[str]]]) -> TurnError:
        if isinstance(failure, BrokenOff):
            error = await self.of(failure.rejection, served_models)
            if isinstance(error, PassingError):
                error.most_tries = MOST_BROKEN_REPLIES
            return error
        if isinstance(failure, Rejection):
            return self._rejected(failure) or self._wrong_request(failure, await served_models())
        if isinstance(failure, Unreachable):
            return self._unreachable(failure)
        if isinstance(failure, NotAModelServer):
            return self._passing_if_known(f"{self._place} answered with {failure}. Check base_url.")
        return PassingError(f"The answer from {self._place} is not a model's reply. ({self._shown(failure)})")

    def _wrong_request(self, rejection: Rejection, served: list[str]) -> SetupError:
        """Servers answer a wrong name, a wrong path and a wrong setting with much the same status."""
        url, model = self.endpoint.url.rstrip("/"), self.endpoint.model
        refused = f"refused a request for the model {model!r}."
        may_be_the_path = not (self.endpoint.provider or self.endpoint.is_azure or url.endswith("/v1"))
        if model in served:
            wrong = f"has the model {model!r}, but refused the request. Check the member's settings."
        elif served:
            wrong = f"does not list the model {model!r}. It serves: {self._shown(listed(served, 8))}."
        elif rejection.status in (404, 405) and may_be_the_path:
            wrong = f"{refused} Check base_url, which is usually {url.partition('/v1/')[0]}/v1."
        else:
            wrong = f"{refused} Check the model's name, its settings and base_url."
        return SetupError(f"The server at {self._place} {wrong} {self._said(rejection)}")

    def _rejected(self, rejection: Rejection) -> TurnError | None:
        """Returns None if a model that has never answered refuses the request, and does not say why."""
        status, whole, said = rejection.status, rejection.whole, self._said(rejection)
        server = f"The server at {self._place}"
        if status == 407 and self.route.proxy:
            return SetupError(f"No call gets through {self.route.proxy}, which wants a password. {said}")
        if status == 402 or _NO_CREDIT.search(whole):
            return SetupError(f"The account at {self.endpoint.url} has no credit or quota left. {said}")
        if status == 429:
            return PassingError(f"{server} is limiting requests. {said}", "rate_limit", rejection.retry_after)
        # Some local servers report an overflow as their own failure.
        if status <= 500 and _OVERFLOW.search(whole):
            overflow = f"The conversation no longer fits the context of {self.endpoint.model}. {said}"
            return TurnError(overflow, "overflow")
        if status in PASSING_STATUSES or status >= 500:
            return PassingError(f"{server} failed. {said}", "service", rejection.retry_after)
        if _FILTERED.search(whole):
            return TurnError(f"The provider's content filter stopped the request. {said}", "refusal")
        if status in (401, 403) or "API key" in said:
            if variable := self.endpoint.key_variable:
                return SetupError(f"{server} refused the key in {variable}. {said}")
            return SetupError(f"{server} wants a key. Name its variable in api_key_env. {said}")
        if not self.model_has_answered:
            return None
        # A server that is starting again may not have loaded its models yet.
        failure = PassingError if status == 404 else ServiceError
        return failure(f"{server} refused the request. {said}")

    def _unreachable(self, failure: Unreachable) -> TurnError:
        detail = f"({self._shown(failure.detail)})"
        if failure.stage == "proxy":
            advice = f"Mend that, or add {self.endpoint.host} to NO_PROXY."
            words = f"No call to {self.endpoint.url} gets through {self.route.proxy}. {advice}"
        elif failure.stage == "secure":
            trusted = self.route.certificate_variable or "SSL_CERT_FILE, if the system does not know it"
            advice = f"Check https:// against http:// in base_url, and that its certificate is in {trusted}."
            words = f"No secure connection to {self._place} could be made. {advice}"
        elif failure.stage == "connect":
            words = f"Nothing answers at {self._place}. Check base_url, and that the server is up."
        else:
            return PassingError(f"The connection to {self._place} failed. {detail}")
        return self._passing_if_known(f"{words} {detail}")

    def _passing_if_known(self, message: str) -> TurnError:
        return PassingError(message) if self.server_has_answered else SetupError(message)

    @property
    def _place(self) -> str:
        proxy = self.route.proxy
        return f"{self.endpoint.url}, by way of {proxy}," if proxy else self.endpoint.url

    def _said(self, rejection: Rejection) -> str:
        return f"(HTTP {rejection.status}: {self._shown(rejection.message)})"

    def _shown(self, words: object) -> str:
        return shown(str(words), self.endpoint)


def shown(text: str, endpoint: Endpoint) -> str:
    """Returns a server's words as the record keeps them: on one short line, and without the key."""
    return " ".join(without_secrets(text, [endpoint.key]).split())[:DETAIL_CHARS]


def _message(body: object) -> str:
    if isinstance(body, list) and len(body) == 1:
        return _message(body[0])
    if not isinstance(body, dict):
        return str(body or "no reason given")
    # OpenRouter's own message says only that the provider behind it failed.
    if isinstance(metadata := body.get("metadata"), dict) and metadata.get("raw"):
        return f"{body.get('message', '')}: {metadata['raw']}"
    inner = next((body[name] for name in ("error", "message", "detail") if body.get(name)), None)
    return _message(inner) if inner else _as_text(body)


def _as_text(body: object) -> str:
    return (body if isinstance(body, str) else json.dumps(body, default=str))[:SEARCHED_CHARS]


def _status_in(body: object) -> int:
    error = body.get("error") if isinstance(body, dict) else None
    for name in ("code", "status", "type") if isinstance(error, dict) else ():
        code = str(error.get(name))  # type: ignore[union-attr]
        if re.fullmatch(r"[45][0-9][0-9]", code):
            return int(code)
        if code in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[code]
    return 500


def _retry_after(headers: Mapping[str, str], body: object) -> float | None:
    """Returns the seconds that the server asks for, which it may give in any of four ways."""
    with suppress(KeyError, ValueError):
        return _if_positive(float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return _if_positive(float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return _if_positive(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    delay = _GOOGLES_DELAY.search(_as_text(body))
    return _if_positive(float(delay[1])) if delay else None


def _if_positive(seconds: float) -> float | None:
    return seconds if seconds > 0 else None
