"""Lets `swarmboard run` follow an open run, and end it on time even where no worker is up."""

from boards.writer import Writer
from runs.engine.driver import Driver
from runs.modes.open.steps import close_if_over


class OpenDriver(Driver):
    def conclude(self, board: Writer) -> None:
        close_if_over(self.run, board, self.run.spec.conditions)

    def advance(self, board: Writer) -> None:
        """Members of an open run take no turns."""
