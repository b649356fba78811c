"""What a mode does at the moments when no driver is looking: the opening, a post from outside, the close."""

from functools import cache
from typing import Any, cast

from django.utils.module_loading import import_string

from boards import entry_types
from boards.chain import Record
from boards.posts import Refusal
from boards.writer import Writer
from runs.models import Run
from runs.spec.until import Until


class Steps:
    """The steps of a mode that declares none of its own. Each is taken under the board's lock."""

    def open(self, run: Run, board: Writer) -> None:
        """Begins the record, as the run is created."""
        # External members may post before a worker arrives, and round 1 is blind for them too.
        if run.declared.has_rounds:
            entry_types.ROUND_STARTED.write(board, {"round": 1})

    def refuse_post(self, run: Run, board: Writer, author: str) -> Refusal | None:
        """Returns why a post that comes from outside the driver is not taken, if it is not."""
        return None

    def after_post(self, run: Run, board: Writer, until: Until) -> None:
        """Follows each post that was taken from outside the driver."""

    def when_due(self, run: Run, board: Writer) -> None:
        """Is taken by a worker once the run's `due_at` has passed."""

    def before_close(self, run: Run, board: Writer) -> None:
        """Records whatever must come before the closing entry."""

    def close_without_spec(self, run: Run, board: Writer, ending: dict[str, Any]) -> Record:
        """Writes the closing entry of a run that another program made, so that no spec gives its outcome."""
        return entry_types.CLOSED.write(board, cast(entry_types.Closed, ending))


def steps_of(run: Run) -> Steps:
    return _steps_at(run.declared.steps)


@cache
def _steps_at(path: str) -> Steps:
    steps: Steps = import_string(path)()
    return steps
