"""What an experiment has spent, and whether its budget has room for another run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, F, Max, Sum

from runs.engine.allowance import Allowance
from runs.experiments.models import Cell, Experiment

_RUN_TOKENS = F("run__input_tokens") + F("run__output_tokens")


@dataclass(slots=True)
class Tab:
    """The budget as it stands during one claim."""

    allowance: Allowance
    settled: float
    unsettled: float
    under_way: Counter[object]

    def admits(self, cell: Cell) -> bool:
        return self.allowance.admits(
            cell.arm, settled=self.settled, unsettled=self.unsettled, under_way=self.under_way
        )

    def add(self, cell: Cell) -> None:
        self.under_way[cell.arm] += 1


class Purse:
    """Learns from finished runs what each arm's runs cost."""

    def __init__(self) -> None:
        self._allowance: Allowance | None = None

    def tab(self, state: Experiment, busy: Iterable[Cell]) -> Tab | None:
        if state.budget is None:
            return None
        if self._allowance is None or self._allowance.total != state.budget:
            self._allowance = _allowance_of(state, state.budget)
        under_way: Counter[object] = Counter(cell.arm for cell in busy)
        return Tab(self._allowance, state.tokens, _unsettled(state), under_way)

    def note(self, cell: Cell) -> None:
        if self._allowance and cell.run:
            self._allowance.note(cell.arm, cell.run.tokens)

    def is_empty(self, state: Experiment) -> bool:
        return False


def tokens_spent(experiment: Experiment) -> int:
    return experiment.tokens + _unsettled(experiment)


def _unsettled(experiment: Experiment) -> int:
    running = experiment.cells.filter(status=Cell.Status.RUNNING)
    return int(running.aggregate(amount=Sum(_RUN_TOKENS))["amount"] or 0)


def _allowance_of(experiment: Experiment, total: float) -> Allowance:
    allowance = Allowance(total, last_may_cross=True)
    finished = experiment.cells.filter(status=Cell.Status.FINISHED).order_by().values_list("arm")
    for arm, dearest, runs in finished.annotate(dearest=Max(_RUN_TOKENS), runs=Count("pk")):
        allowance.note(arm, dearest, runs)
    return allowance
