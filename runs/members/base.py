"""What a driver hands a member, and what it gets back.

A member keeps no state and never touches the database: its reply depends on the `Turn` alone.
That is what lets another worker resume a run, and a replay reuse a turn.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from boards.causes import Cause
from boards.decisions import PLURALITY
from boards.posts import Posted
from boards.votes import VoteRule
from runs.spec.run import RunSpec


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    sent_back: str = ""
    """As in the `Reply` that this message was."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """One of the member's earlier calls: the posts it was handed, and what it replied."""

    posts: Sequence[Posted]
    reply: str


@dataclass(frozen=True, slots=True)
class Turn:
    member: str
    goal: str
    roster: Sequence[str]
    vote: VoteRule | None
    number: int
    """The member's finished turns before this one."""
    round: int | None
    attempt: int
    """0, then one more for each further call within the turn."""
    posts: Sequence[Posted]
    history: Sequence[Exchange]
    messages: Callable[[], list[Message]]
    """The whole conversation, system message first. Built on demand, as only some kinds read it."""
    decide: str = PLURALITY
    """The run's decision rule, which may ask for a line beside the vote."""
    gold: str | None = None
    """Given to simulated members alone, whose skill is defined by it."""
    workspace: str | None = None
    protected: tuple[Path, ...] = ()
    """The files and folders of the workspace that it must leave as they are."""
    environment: Callable[[], Mapping[str, str]] = dict
    """The board's URL and the member's token, for a command."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The raw reply, with any inline reasoning still in it."""
    reasoning: str = ""
    finish_reason: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    model: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning_tokens: int = 0
    """These are among the output tokens."""
    cached_tokens: int = 0
    """These are among the input tokens."""
    cost: float | None = None
    """Dollars, or None if they are not known."""
    usage_estimated: bool = False
    """The server reported no tokens, so they were worked out from the lengths of the texts."""
    stderr: str = ""
    """The end of what a command wrote to its standard error."""
    sent_back: str = ""
    """The reasoning and signatures that the provider wants back with this reply, in its own form."""

    @property
    def usage(self) -> dict[str, Any]:
        """What the record says of the tokens and cost. It leaves out what was not reported."""
        usage: dict[str, Any] = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        if self.reasoning_tokens:
            usage["reasoning_tokens"] = self.reasoning_tokens
        if self.cached_tokens:
            usage["cached_tokens"] = self.cached_tokens
        if self.cost is not None:
            usage["cost"] = self.cost
        return usage

    def unpaid(self) -> "Reply":
        """Returns the same reply with no tokens and no cost, for a turn that uses it again."""
        return replace(
            self,
            input_tokens=0,
            output_tokens=0,
            reasoning_tokens=0,
            cached_tokens=0,
            cost=None if self.cost is None else 0.0,
            usage_estimated=False,
        )


@dataclass(frozen=True, slots=True)
class Context:
    """What a kind's builder is told beside the member's own spec."""

    run: RunSpec | None
    trusted: bool
    will_call: bool = True
    """False if the member is built only to check its settings, perhaps where there are no keys."""

    @property
    def folder(self) -> str | None:
        return self.run.folder if self.run else None


class TurnError(Exception):
    """The member could not reply. The message enters the record, so it holds no secret."""

    cause: Cause = "crash"

    def __init__(self, message: str = "", cause: Cause | None = None, *, paid: Reply | None = None) -> None:
        """`paid` is a reply that was charged for and cannot be used."""
        super().__init__(message)
        self.cause = cause or self.cause
        self.paid = paid


class ServiceError(TurnError):
    """A service that the member depends on failed. The run is spoiled: it is neither right nor wrong."""

    cause = "service"


class SetupError(TurnError):
    """No retry can help: a wrong URL, key or model name. The run ends at once."""

    cause = "setup"


class UnusableSetting(SetupError):
    """The spec itself is at fault, on whichever machine it runs."""


class Member(Protocol):
    async def reply(self, turn: Turn) -> Reply:
        """May be cancelled at any moment, and must then leave nothing running."""
