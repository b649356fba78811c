"""The bounds that stop a run in any mode and under any policy."""

from collections.abc import Iterator

from boards.state import BoardState
from runs.spec.until import Until


def bound_reached(until: Until, state: BoardState, now: int) -> str | None:
    """The end reason, if there is one at `now` milliseconds on the board's clock."""
    return next(bounds_reached(until, state, now), None)


def bounds_reached(until: Until, state: BoardState, now: int) -> Iterator[str]:
    if until.count is not None and state.member_posts >= until.count:
        yield "count"
    if until.budget is not None and state.tokens >= until.budget:
        yield "budget"
    if until.dollars is not None and (state.usage.known_cost or 0) >= until.dollars:
        yield "budget"
    if state.post_count >= state.rules.caps.max_posts:
        yield "board_full"
    yield from (reason for due, reason in _time_bounds(until, state) if now >= due)


def next_time_bound(until: Until, state: BoardState) -> tuple[int, str] | None:
    return min(_time_bounds(until, state), default=None)


def _time_bounds(until: Until, state: BoardState) -> list[tuple[int, str]]:
    if state.started_at is None:
        return []
    bounds = []
    if until.after is not None:
        bounds.append((state.started_at + round(until.after * 1000), "after"))
    if until.idle is not None:
        bounds.append((max(state.started_at, state.last_post_at) + round(until.idle * 1000), "idle"))
    return sorted(bounds)
