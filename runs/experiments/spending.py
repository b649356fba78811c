"""What an experiment has spent, and whether its budget has room for another run."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count, F, Max, Sum
from django.db.models.expressions import Combinable

from boards import entry_types
from boards.chain import Record
from boards.usage import Usage
from runs.engine.allowance import Allowance
from runs.engine.estimates import CHARACTERS_A_TOKEN, estimate_call
from runs.engine.servers import models_of
from runs.experiments.design import Design
from runs.experiments.models import Cell, Experiment
from runs.members.prices import price_of
from runs.models import Run
from runs.spec.budgets import Budget, Dollars
from runs.spec.server_config import Operator, load_operator


def paid_in(entries: Sequence[Record]) -> Usage:
    """Returns what a run itself paid for, which leaves out the calls that another run made for it."""
    paid = Usage()
    for entry in entries:
        if entry.type in (entry_types.TURN, entry_types.CHECK) and "paid_by" not in entry.data:
            paid.add(entry.data.get("usage", {}))
    return paid


def unpriced_members(design: Design, operator: Operator) -> list[str]:
    """Returns what a budget in dollars could not count."""
    specs = design.arm_specs()
    models = (model for spec in specs for model in models_of(spec))
    unpriced = (model.model for model in models if not price_of(operator.model_for(model)))
    simulated = (member.name for spec in specs for member in spec.members if member.declared.simulated)
    return list(dict.fromkeys([*unpriced, *simulated]))


def spent_of(experiment: Experiment, budget: Budget) -> float:
    """Returns all that is spent so far, in that budget's unit."""
    return _settled(experiment, budget) + _unsettled(experiment, budget)


@dataclass(slots=True)
class Tab:
    """The budget as it stands during one claim."""

    purse: "Purse"
    allowance: Allowance
    settled: float
    unsettled: float
    under_way: Counter[object]

    def admits(self, cell: Cell) -> bool:
        return self.allowance.admits(
            cell.arm,
            settled=self.settled,
            unsettled=self.unsettled,
            under_way=self.under_way,
            least=self.purse.least_for(cell),
        )

    def add(self, cell: Cell) -> None:
        self.under_way[cell.arm] += 1
        self.unsettled += self.purse.least_for(cell)


class Purse:
    """Learns from finished runs what each arm's runs cost."""

    def __init__(self, experiment: Experiment) -> None:
        self._design = experiment.design
        self._budget: Budget | None = None
        self._allowance: Allowance | None = None
        self._for_each_character: list[float] = []

    def tab(self, state: Experiment, busy: Iterable[Cell]) -> Tab | None:
        if (budget := state.spending_limit) is None:
            return None
        if self._allowance is None or (type(budget), budget) != (type(self._budget), self._budget):
            self._budget, self._allowance = budget, _allowance_of(state, budget)
            self._for_each_character = _prices_of_goals(self._design, budget)
        under_way: Counter[object] = Counter(cell.arm for cell in busy)
        return Tab(self, self._allowance, _settled(state, budget), _unsettled(state, budget), under_way)

    def least_for(self, cell: Cell) -> float:
        """Returns what it costs for each model to read the cell's goal once, however cheap others were."""
        return self._for_each_character[cell.arm] * len(self._design.tasks[cell.task]["goal"])

    def note(self, arm: int, run: Run) -> None:
        if self._allowance and not run.spoiled:
            self._allowance.note(arm, (run.cost or 0) if isinstance(self._budget, Dollars) else run.tokens)

    def is_empty(self, state: Experiment) -> bool:
        """Whether runs have cost so much more than expected that even those under way must pause."""
        budget = state.spending_limit
        return isinstance(budget, Dollars) and spent_of(state, budget) >= budget


def _of_run(budget: Budget) -> Combinable:
    return F("run__cost") if isinstance(budget, Dollars) else F("run__input_tokens") + F("run__output_tokens")


def _settled(experiment: Experiment, budget: Budget) -> float:
    if not isinstance(budget, Dollars):
        return experiment.tokens
    return math.inf if experiment.cost is None and experiment.tokens else experiment.cost or 0


def _unsettled(experiment: Experiment, budget: Budget) -> float:
    """Until its run has ended, a shared call counts in each run that has it."""
    running = experiment.cells.filter(status=Cell.Status.RUNNING)
    return float(running.aggregate(amount=Sum(_of_run(budget)))["amount"] or 0)


def _allowance_of(experiment: Experiment, budget: Budget) -> Allowance:
    allowance = Allowance(budget, last_may_cross=not isinstance(budget, Dollars))
    whole = experiment.cells.filter(status=Cell.Status.FINISHED, run__spoiled=False)
    by_arm = whole.order_by().values_list("arm").annotate(dearest=Max(_of_run(budget)), runs=Count("pk"))
    for arm, dearest, runs in by_arm:
        allowance.note(arm, dearest or 0, runs)
    return allowance


def _prices_of_goals(design: Design, budget: Budget) -> list[float]:
    """For each arm, the cost of one character of a goal, in the budget's unit."""
    operator, sample = load_operator(), 1000
    prices = []
    for spec in design.arm_specs():
        calls = [estimate_call(operator.model_for(model), sample, 0) for model in models_of(spec)]
        amount = sum((call.cost or 0) if isinstance(budget, Dollars) else call.tokens for call in calls)
        prices.append(amount / sample / CHARACTERS_A_TOKEN)
    return prices
