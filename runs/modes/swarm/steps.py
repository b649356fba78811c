"""A swarm opens with its first round, and gives the floor to those who speak first."""

from boards import entry_types
from boards.writer import Writer
from runs.engine.steps import Steps
from runs.models import Run
from runs.spec.arrangement import groups_in, takes_the_floor


class SwarmSteps(Steps):
    def open(self, run: Run, board: Writer) -> None:
        super().open(run, board)
        if takes_the_floor(run.spec):
            entry_types.FLOOR.write(board, {"speakers": next(iter(groups_in(run.spec, 1)), [])})
