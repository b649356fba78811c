"""Why a turn was lost. A service's fault spoils a run, and a member's own is part of the result."""

from typing import Literal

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


def spoils(cause: object) -> bool:
    """Whether a turn that was lost for this cause says nothing about the member."""
    return isinstance(cause, str) and cause in SERVICE_CAUSES
