"""Why a turn was lost. A service's fault spoils a run, and a member's own is part of the result."""

from typing import Literal

from boards import entry_types
from boards.chain import Record

type Cause = Literal[
    "service",
    "rate_limit",
    "no_reply",
    "setup",
    "internal",
    "source",
    "overflow",
    "refusal",
    "crash",
    "timeout",
]

SERVICE_CAUSES = {
    "service": "the model's server failed",
    "rate_limit": "the model's server was limiting requests",
    "no_reply": "the model's server did not answer in time",
    "setup": "it was wrongly set up",
    "internal": "Swarmboard failed",
    "source": "the tool that wrote the log met an error",
}
OWN_CAUSES = {
    "overflow": "its context overflowed",
    "refusal": "it refused, or a content filter stopped it",
    "crash": "its program failed",
    "timeout": "it ran out of time",
}
CAUSES = SERVICE_CAUSES | OWN_CAUSES

# Version 0.1.0 stored no cause. It began a model's own faults with these words.
_OWN_CAUSE_OF_OPENING = {"The conversation no longer fits": "overflow", "The provider's content": "refusal"}


def spoils(cause: object) -> bool:
    """Whether a turn that was lost for this cause says nothing about the member."""
    return isinstance(cause, str) and cause in SERVICE_CAUSES


def cause_of(entry: Record) -> str | None:
    """Returns why this entry's turn or verdict was lost, or None if it tells of no loss."""
    if entry.type in (entry_types.TURN, entry_types.CHECK) and entry.data.get("cause") in CAUSES:
        return str(entry.data["cause"])
    if entry.type != entry_types.TURN or not entry.data.get("failed"):
        return None
    if entry.data.get("setup"):
        return "setup"
    message, called_a_model = entry.texts.get("error", ""), "model" in entry.data
    if message.startswith(("No reply within", "No result within")):
        return "no_reply" if called_a_model else "timeout"
    if not called_a_model:
        return "crash"
    own_causes = (cause for words, cause in _OWN_CAUSE_OF_OPENING.items() if message.startswith(words))
    return next(own_causes, "service")
