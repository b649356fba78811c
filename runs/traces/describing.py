"""A name, a goal and a starting time for a conversation, from its first spans."""

from collections.abc import Sequence

from boards.text import cut_to_fit
from runs.traces.reading.spans import NS_PER_MS
from runs.traces.reading.steps import Step

LONGEST_NAME = 120
LONGEST_GOAL = 4000


def name_of(steps: Sequence[Step]) -> str:
    """It holds nothing of a prompt, since share links show it."""
    first = steps[0]
    conversation = next((step.conversation for step in steps if step.conversation), "")
    which = f"conversation {conversation}" if conversation else f"trace {first.span.trace[:8]}"
    service = first.span.sender.service
    name = f"{service}, {which}" if service else which[0].upper() + which[1:]
    return cut_to_fit(" ".join(name[: 4 * LONGEST_NAME].split()), LONGEST_NAME)


def goal_of(steps: Sequence[Step]) -> str:
    """The first thing that a user asked. The whole of it is in that call's prompt."""
    asking = sorted((step for step in steps if step.prompt), key=lambda step: step.span.start)
    asked = (said.text.strip() for step in asking for said in step.prompt if said.role == "user")
    return cut_to_fit(next(filter(None, asked), ""), LONGEST_GOAL)


def began_ms_of(steps: Sequence[Step]) -> int:
    """A span with no time would otherwise date the conversation from 1970."""
    return min((step.span.start for step in steps if step.span.start), default=0) // NS_PER_MS
