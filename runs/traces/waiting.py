"""Decides how long each span waits. A post can never be moved or renamed, so it waits while that may help."""

from collections.abc import Callable
from itertools import groupby
from math import inf

from runs.traces.grouping import Arrival, Group
from runs.traces.reading.steps import Role

BRIEF_SECONDS = 0.04
"""For a span that names its own agent, when nothing hints that an earlier one is on its way."""
CALM_SECONDS = 1.0
"""Of silence in its conversation, for any other span whose agent is known."""
LONGEST_FOR_CALM = 10.0
STRAY_SECONDS = 5.0
"""Of silence, for a whole trace in which nothing is understood."""
PARENT_SECONDS = 60.0
"""Of silence, for a span whose parent may yet name its agent."""
LONGEST_FOR_PARENT = 900.0


def ready(group: Group, now: float, was_said: Callable[[str], bool]) -> tuple[list[Arrival], float]:
    """Returns the arrivals to record now, in order, and when to look again.

    `was_said` tells whether the conversation's record already holds a message with that text.
    """
    latest = max(arrival.at for arrival in group.arrivals)
    if group.is_stray:
        due = _stray_due(group, latest)
        return (group.arrivals, inf) if due <= now else ([], due)

    is_tidy = _came_in_order(group.arrivals) and not _lacks_a_message(group.arrivals, was_said)
    lined_up: list[Arrival] = []
    ready_count, next_look = 0, inf
    for arrival in group.arrivals:
        step = arrival.step
        lacks_agent = step.role is not Role.OTHER and arrival.tree.agent_of(arrival.node) is None
        if lacks_agent:
            due = min(latest + PARENT_SECONDS, arrival.at + LONGEST_FOR_PARENT)
        elif is_tidy and step.agent:
            due = arrival.at + BRIEF_SECONDS
        else:
            due = min(latest + CALM_SECONDS, arrival.at + LONGEST_FOR_CALM)
        if due <= now:
            lined_up.append(arrival)
            ready_count = len(lined_up)
            continue
        next_look = min(next_look, due)
        # Only a message holds back those after it. Evidence goes along with them, if it has its agent.
        if step.speaks:
            break
        if not lacks_agent:
            lined_up.append(arrival)
    return lined_up[:ready_count], next_look


def _stray_due(group: Group, latest: float) -> float:
    expects_more = any(
        each.step.agent or each.step.thread or not each.tree.has_root for each in group.arrivals
    )
    earliest = min(arrival.at for arrival in group.arrivals)
    return min(latest + (PARENT_SECONDS if expects_more else STRAY_SECONDS), earliest + LONGEST_FOR_PARENT)


def _came_in_order(arrivals: list[Arrival]) -> bool:
    """Whether no request brought a span that ended before one in an earlier request."""
    newest_parcel = 0
    for _, simultaneous in groupby(arrivals, key=lambda arrival: arrival.step.span.end):
        parcels = [arrival.parcel for arrival in simultaneous]
        if min(parcels) < newest_parcel:
            return False
        newest_parcel = max(parcels)
    return True


def _lacks_a_message(arrivals: list[Arrival], was_said: Callable[[str], bool]) -> bool:
    """Whether some prompt ends on an agent's message whose own span has not come."""
    replies: set[str] = set()
    for arrival in arrivals:
        for said in reversed(arrival.step.prompt):
            if said.text and (said.role == "assistant" or said.name not in ("", "user")):
                if said.text.strip() not in replies and not was_said(said.text.strip()):
                    return True
                break
        replies.update(said.text.strip() for said in arrival.step.reply)
    return False
