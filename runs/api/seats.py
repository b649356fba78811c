"""A member's place on a board, the same over HTTP, WebSocket and MCP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from boards.posts import Outcome, Page
from boards.reading import CursorError, posts_numbered, read_cursor
from boards.writer import Writer
from runs.api.commits import Action
from runs.engine.posting import Poster
from runs.engine.prompts import brief
from runs.live.sizes import how_many_fit
from runs.models import Run
from runs.record.summary import progress

ACTS: dict[str, Callable[[Poster, object], Outcome]] = {
    "post": Poster.post,
    "take": Poster.take,
    "release": Poster.release,
}


@dataclass(frozen=True, slots=True)
class Reading:
    page: Page
    round: int | None
    closed: bool

    @property
    def standing(self) -> dict[str, Any]:
        known = {"round": self.round, "closed": self.closed}
        return {name: value for name, value in known.items() if value}

    def has_news(self, known_round: int | None) -> bool:
        return bool(self.page.posts or self.page.waiting or self.closed or self.round != known_round)

    def as_json(self) -> dict[str, Any]:
        return self.page.as_json() | self.standing


@dataclass(frozen=True, slots=True)
class Seat:
    """Its methods give actions, for `commit` or `commit_soon`."""

    run: Run
    name: str

    def act(self, act: str, argument: object) -> Action[Outcome]:
        return lambda run, board: ACTS[act](Poster(run, board, self.name), argument)

    def act_on_each(self, act: str, arguments: Sequence[object]) -> Action[Sequence[Outcome]]:
        return lambda run, board: list(map(partial(ACTS[act], Poster(run, board, self.name)), arguments))

    def read(self, cursor: object, limit: int, chars: int) -> Action[Reading | CursorError]:
        return partial(self._read, cursor, limit, chars)

    def brief(self, run: Run, board: Writer) -> dict[str, Any]:
        """Built from a list of what a member may know, so that a new field of the spec stays hidden."""
        spec, state, name = run.spec, board.state, self.name
        caps = state.rules.caps
        known = {
            "run": run.id,
            "name": state.seating.alias(name),
            "persona": next((member.persona for member in spec.members if member.name == name), ""),
            "mode": run.mode,
            "goal": brief(spec),
            "roster": state.rules.roster and state.seating.known_as(state.rules.roster),
            "caps": {
                cap: getattr(caps, cap) for cap in ("max_posts", "max_post_chars", "max_posts_per_member")
            },
            "posts_left": max(0, caps.max_posts_per_member - state.posts_by[name]),
            "round": state.round_for(name),
            "rounds": spec.rounds if run.declared.has_rounds else None,
            "status": progress(state)["status"],
            "end_reason": state.end_reason,
            "dropped": name in state.dropped,
            "keys": state.rules.keys,
            "max_keys": state.rules.max_keys_per_member,
            "holding": state.keys_of(name),
        }
        # An open socket keeps the spec that it read before anything was withheld.
        return state.stand_ins.put_in(known)

    def _read(self, cursor: object, limit: int, chars: int, run: Run, board: Writer) -> Reading | CursorError:
        state = board.state
        try:
            after = read_cursor(cursor, state.post_count)
        except CursorError as error:
            # Raised here, it would undo the others' writes in this transaction.
            return error
        offered = state.visibility.since(self.name, after, limit).numbers
        if offered:
            board.flush()
        fitting = how_many_fit(run, offered, chars)
        delivery = board.deliver(self.name, after, fitting if offered else limit)
        posts = state.seating.as_read_by(self.name, posts_numbered(run.id, delivery.numbers))
        return Reading(
            Page(posts, delivery.cursor, delivery.waiting), state.round_for(self.name), state.closed
        )


def seat_of(run_id: str, member: str) -> Seat:
    return Seat(described_run(run_id), member)


@lru_cache(maxsize=256)
def described_run(run_id: str) -> Run:
    """Its progress goes stale. Seats and feeds take only the spec and the mode, which are frozen."""
    run = Run.objects.get(pk=run_id)
    if run.has_spec and not run.imported:
        run.spec  # noqa: B018 - parsed now, and not once in each copy
    return run
