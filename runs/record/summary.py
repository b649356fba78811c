"""Derives a run's row from its record. Writing the row and verifying it share these functions."""

from collections.abc import Mapping
from typing import Any

from boards.chain import Record
from boards.state import BoardState
from runs.spec.members import kind_of

FAILED_ENDS = ("error", "members")


def description(spec: Mapping[str, Any]) -> dict[str, Any]:
    members = spec.get("members", ())
    first_line = spec.get("goal", "").partition("\n")[0][:80].strip()
    return {
        "spec_data": spec,
        "name": spec.get("name") or first_line or f"Untitled {spec['mode']} run",
        "mode": spec["mode"],
        "goal": spec.get("goal", ""),
        "members": [member["name"] for member in members],
        "simulated": any(kind_of(member).simulated for member in members),
    }


def outcome(state: BoardState, *, votes_asked: bool, gold: str | None) -> dict[str, Any]:
    """What the closing entry says of the votes. With a gold answer, no answer is a wrong one."""
    can_agree = votes_asked and state.rules.roster and state.voters
    answer = state.decision
    return {
        "converged": state.agreed if can_agree else None,
        "answer": answer,
        "correct": None if gold is None else answer == gold,
    }


def without_verdict(outcome: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the outcome of a run that was spoiled or interrupted, and so is neither right nor wrong."""
    return {**outcome, "converged": None, "correct": None}


def progress(state: BoardState) -> dict[str, Any]:
    status = "closed" if state.closed else "queued" if state.started_at is None else "running"
    return {
        "status": status,
        "end_reason": state.end_reason,
        "rounds": state.round or 0,
        "spoiled": state.spoiled,
        **state.usage.as_json(),
    }


def ending(closed: Mapping[str, Any], at: int, started_at: int | None) -> dict[str, Any]:
    fields = {name: closed.get(name) for name in ("converged", "answer", "correct", "verified")}
    return {**fields, "duration_ms": at - (started_at or 0)}


def closed_row(state: BoardState, closed: Record) -> dict[str, Any]:
    # Another tool's log starts no rounds here: its closing entry counts them.
    rounds = {"rounds": closed.data.get("rounds", 0)} if state.end_reason == "imported" else {}
    return {**progress(state), **ending(closed.data, closed.at, state.started_at), **rounds}
