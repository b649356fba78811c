"""Open runs have no driver: they end at a post, or when a worker finds that their time is up."""

from datetime import timedelta

from django.utils import timezone

from boards import entry_types
from boards.writer import Writer
from runs.engine.bounds import bound_reached, next_time_bound
from runs.engine.lifecycle import close_on, save_progress
from runs.engine.steps import Steps
from runs.models import Run
from runs.spec.until import Until


class OpenSteps(Steps):
    def open(self, run: Run, board: Writer) -> None:
        entry_types.STARTED.write(board, {})
        _note_due_time(run, board)

    def after_post(self, run: Run, board: Writer, until: Until) -> None:
        close_if_over(run, board, until)

    def when_due(self, run: Run, board: Writer) -> None:
        close_if_over(run, board, run.spec.conditions)
        # Posts do not move `due_at`, so an idle bound is often later than it says.
        if not board.state.closed:
            _note_due_time(run, board)


def close_if_over(run: Run, board: Writer, until: Until) -> None:
    state = board.state
    if state.closed:
        return
    if until.agreed and state.agreed:
        close_on(board, run, "agreed")
    elif state.confirmed:
        close_on(board, run, "done", verified=False)
    elif reason := bound_reached(until, state, board.now):
        close_on(board, run, reason)


def _note_due_time(run: Run, board: Writer) -> None:
    due = next_time_bound(run.spec.conditions, board.state)
    save_progress(run, board, due_at=due and timezone.now() + timedelta(milliseconds=due[0] - board.now))
