"""The line that shows how far an experiment has got, what it has cost, and what limits its pace."""

import math
import time
from collections import deque
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from boards.text import counted
from runs.experiments.models import Experiment
from runs.experiments.workers import CellSupply
from runs.members.gates import paces
from runs.spec.budgets import Dollars, in_units_of
from runs.spec.money import dollars

PACE_SECONDS = 120
"""The time left follows from the pace over this long."""
QUIET_SECONDS = 30
"""Where there is no terminal, a line is printed for each tenth of the runs, and at least this often."""


class ProgressLine:
    def __init__(self, experiment: Experiment, console: Console) -> None:
        words = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
        self._console = console
        self._bar = Progress(BarColumn(bar_width=12), words, console=console, refresh_per_second=4)
        self._task = self._bar.add_task("", total=experiment.size, completed=experiment.finished)
        self._tenths = 10 * experiment.finished // experiment.size
        self._printed_at = time.monotonic()
        self._history = deque([(time.monotonic(), experiment.finished)])

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def show_work(self, supply: CellSupply) -> None:
        self.show(supply.state, *pace_words(supply))

    def show(self, state: Experiment, *more: str) -> None:
        parts = [
            f"{state.finished:,} of {state.size:,} runs",
            self._time_left(state),
            spent_words(state),
            *more,
        ]
        line = " · ".join(filter(None, parts))
        self._bar.update(self._task, completed=state.finished, total=state.size, description=line)
        tenths, now = 10 * state.finished // state.size, time.monotonic()
        if not self._console.is_terminal and (
            tenths > self._tenths or now - self._printed_at > QUIET_SECONDS
        ):
            self._console.print(line)
            self._tenths, self._printed_at = tenths, now

    def _time_left(self, state: Experiment) -> str:
        now = time.monotonic()
        if state.finished != self._history[-1][1]:
            self._history.append((now, state.finished))
        while len(self._history) > 2 and now - self._history[1][0] > PACE_SECONDS:
            self._history.popleft()
        since, finished_then = self._history[0]
        if state.stop_reason or not finished_then < state.finished < state.size:
            return ""
        seconds = (state.size - state.finished) * (now - since) / (state.finished - finished_then)
        return f"{timedelta(seconds=math.ceil(seconds))} left"


def spent_words(state: Experiment) -> str:
    budget, tokens = state.spending_limit, f"{state.tokens:,} tokens"
    if isinstance(budget, Dollars):
        return f"{dollars(state.cost or 0)} of {dollars(budget)} · {tokens}"
    tokens = f"{state.tokens:,} of {in_units_of(budget, budget)}" if budget else tokens
    return tokens if state.cost is None else f"{dollars(state.cost)} · {tokens}"


def pace_words(supply: CellSupply) -> list[str]:
    """The server that has the most calls waiting is the one that holds the experiment back."""
    gates = sorted(paces().values(), key=lambda pace: -pace.queued)
    if supply.exhausted:
        return []
    limit = next((pace.limited_by for pace in gates if pace.limited_by), supply.claimed.limited_by)
    if not limit and supply.claimed.waits_for:
        limit = "this process"
    in_flight = sum(pace.in_flight for pace in gates)
    return [
        f"{counted(in_flight, 'call')} in flight" if gates else "",
        limit if limit in ("", "speeding up") else f"limited by {limit}",
    ]
