"""What the dialects share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from runs.members.base import Message, Reply, TurnError
from runs.members.connections import Answer
from runs.members.endpoints import Endpoint
from runs.members.model_errors import NotAModelServer, Rejection, shown
from runs.members.routes import Route
from runs.spec.members import ModelChoice


@dataclass(frozen=True)
class Setup:
    choice: ModelChoice
    endpoint: Endpoint
    route: Route
    tools: bool

    def pack(self, content: object) -> str:
        """Returns what a provider wants back with its reply, as the record keeps it."""
        return json.dumps({"model": self.choice.model, "content": content}, ensure_ascii=False)

    def unpack(self, message: Message) -> Any:
        """Returns what was packed with a reply, unless it was withheld, or a fork has changed the model."""
        try:
            packed = json.loads(message.sent_back)
        except ValueError:
            return None
        return packed["content"] if packed["model"] == self.choice.model else None


class Dialect(Protocol):
    async def ask(self, messages: Sequence[Message]) -> Reply:
        """Makes one request. Raises `CallFailure` if that fails, and `Declined` if the model refuses."""


class Declined(TurnError):
    cause = "refusal"

    def __init__(self, words: str | None, reply: Reply, endpoint: Endpoint) -> None:
        filtered = "The provider's content filter stopped the reply."
        super().__init__(f"The model refused: {shown(words, endpoint)}" if words else filtered, paid=reply)


def checked_json(answer: Answer) -> Any:
    """Returns the JSON in an answer, or its text if it is not JSON. Raises if it tells of a failure."""
    if 300 <= answer.status < 400:
        raise NotAModelServer("a redirect, which is not followed as it could take the key elsewhere")
    if answer.status < 300 and "html" in answer.headers.get("content-type", ""):
        raise NotAModelServer("a web page")
    text = answer.body.decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    if answer.status >= 400:
        raise Rejection.of(answer.status, body, answer.headers)
    if isinstance(body, dict) and body.get("error"):
        # The rest may be half a reply, whose words must not be taken for the error's.
        raise Rejection.of(answer.status, {"error": body["error"]}, answer.headers)
    return body
