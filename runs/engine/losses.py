"""What the record says of a call that gave no usable reply."""

from boards import entry_types
from runs.members.base import SetupError, TurnError
from runs.record.transcript import reply_facts


def loss_facts(error: BaseException, *, calls_model: bool = False) -> entry_types.CallFacts:
    """Returns the entry's cause, and what the call cost. An error of any other class is ours."""
    if isinstance(error, TimeoutError):
        return {"cause": "no_reply" if calls_model else "timeout"}
    if not isinstance(error, TurnError):
        return {"cause": "internal"}
    paid: entry_types.CallFacts = reply_facts(error.paid) if error.paid else {}
    return {**paid, "cause": error.cause, "setup": isinstance(error, SetupError) or None}
