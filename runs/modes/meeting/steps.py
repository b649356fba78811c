"""A meeting opens with its seed, and takes no post from a member outside its turn."""

from boards.posts import RUNNER, Refusal, is_member
from boards.writer import Writer
from runs.engine.steps import Steps
from runs.models import Run


class MeetingSteps(Steps):
    def open(self, run: Run, board: Writer) -> None:
        # A replay has brought its source's seed.
        if not board.state.post_count:
            board.post(RUNNER, {"kind": "tell", "text": run.spec.goal})
        super().open(run, board)

    def refuse_post(self, run: Run, board: Writer, author: str) -> Refusal | None:
        if is_member(author) and not board.state.closed:
            return Refusal("turn_limit", "In a meeting, members speak only through their replies.")
        return None
