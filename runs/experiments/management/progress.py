"""The line that shows how far an experiment has got."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from runs.experiments.models import Experiment
from runs.experiments.workers import CellSupply


class ProgressLine:
    def __init__(self, experiment: Experiment, console: Console) -> None:
        columns = (
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("runs · {task.description} ·"),
            TimeRemainingColumn(),
        )
        self._console = console
        self._bar = Progress(*columns, console=console, disable=not console.is_terminal)
        self._task = self._bar.add_task("", total=experiment.size, completed=experiment.finished)
        self._tenths = 10 * experiment.finished // experiment.size

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def show_work(self, supply: CellSupply) -> None:
        self.show(supply.state)

    def show(self, state: Experiment) -> None:
        self._bar.update(self._task, completed=state.finished, description=f"{state.tokens:,} tokens")
        tenths = 10 * state.finished // state.size
        if not self._console.is_terminal and tenths > self._tenths:
            self._console.print(f"{state.finished:,} of {state.size:,} runs · {state.tokens:,} tokens")
        self._tenths = tenths
