"""Posts and keys from outside the driver: HTTP, WebSocket, MCP and the run page all come through here."""

from collections.abc import Callable
from dataclasses import replace

from boards.posts import Accepted, Outcome, Refusal, is_member
from boards.writer import Writer
from runs.engine.bounds import bound_reached
from runs.engine.lifecycle import close_on
from runs.engine.steps import steps_of
from runs.models import Run
from runs.spec.until import Until


class Poster:
    """Posts and uses keys as one author, on a board that the caller has locked with `write(run.id)`."""

    def __init__(self, run: Run, board: Writer, author: str) -> None:
        self.run, self.board, self.author = run, board, author
        self._until: Until | None = None

    def post(self, draft: object) -> Outcome:
        return self._act(self.board.post, draft)

    def take(self, key: object) -> Outcome:
        return self._act(self.board.take, key)

    def release(self, key: object) -> Outcome:
        return self._act(self.board.release, key)

    def _act(self, action: Callable[[str, object], Outcome], argument: object) -> Outcome:
        run, board, author = self.run, self.board, self.author
        if board.state.closed:
            return action(author, argument)
        if run.imported:
            return Refusal("closed", "This run was imported. Its record goes on only where it was made.")
        steps = steps_of(run)
        if not run.has_spec:
            return Refusal(
                "closed", "This run is observed: its agents run elsewhere, and would not read a post."
            )
        until = self._until = self._until or run.spec.conditions
        self._close_at_bound(until)
        outcome = steps.refuse_post(run, board, author) or action(author, argument)
        if outcome.ok:
            steps.after_post(run, board, until)
        if isinstance(outcome, Accepted) and board.state.seating.aliases and is_member(author):
            return replace(outcome, post=board.state.seating.disguised(outcome.post))
        return outcome

    def _close_at_bound(self, until: Until) -> None:
        """A driver or a sweep would notice only later, with this post already past the bound."""
        reason = bound_reached(until, self.board.state, self.board.now)
        if reason not in (None, "board_full"):
            close_on(self.board, self.run, reason)
