"""Stores an attribution, and supplies a scheduler with its replays, wave after wave."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from boards import entry_types
from runs.attribution.planning import Proposal
from runs.attribution.samples import design_of, inquiry_into
from runs.experiments import claims, lifecycle, tasks
from runs.experiments.freezing import Plan
from runs.experiments.models import Cell, Experiment
from runs.experiments.workers import CellSupply
from runs.models import Run
from runs.replay.planning import creating_replay
from runs.spec.budgets import Budget
from runs.spec.server_config import load_operator


def create_attribution(
    proposal: Proposal, *, by: User | None = None, budget: Budget | None = None
) -> Experiment:
    """Stores it without starting it. Each replay is checked against the rules of trust as it is made."""
    design = lifecycle.with_definitions(proposal.design, budget, load_operator())
    plan = Plan(design, folder="", budget=budget, concurrency=None, endpoint_limit=None)
    return lifecycle.store_experiment(plan, proposal.project, by, proposal.trusted)


@transaction.atomic
def start_attribution(proposal: Proposal, *, by: User, budget: Budget | None = None) -> Experiment:
    """Stores it and hands it to the workers."""
    experiment = create_attribution(proposal, by=by, budget=budget)
    tasks.enqueue(experiment)
    return experiment


def supply_of(experiment: Experiment) -> CellSupply | None:
    return SampleSupply(experiment) if experiment.subject else None


class SampleClaimer(claims.Claimer):
    def new_run(self, cell: Cell) -> Run:
        experiment, design = self.experiment, design_of(self.experiment)
        plan = design.plan(cell.place, design.source(cell.task), trusted=experiment.trusted)
        with creating_replay(plan, by=experiment.created_by) as (run, board):
            entry_types.EXPERIMENT.write(board, claims.membership(experiment, cell))
            Run.objects.filter(pk=run.pk).update(is_sample=True)
        return run


class SampleSupply(CellSupply):
    claimer_class = SampleClaimer

    def add_more_cells(self, state: Experiment) -> bool:
        design = design_of(self.experiment)
        if not design.is_of_one_run:
            return False
        tried = {design.conditions[arm] for arm in state.cells.values_list("arm", flat=True)}
        wave = [each for each in inquiry_into(self.experiment).next_conditions() if each not in tried]
        cells = [
            Cell(experiment_id=state.pk, position=position, **place._asdict())
            for position, place in enumerate(design.wave(wave), start=state.size)
        ]
        Cell.objects.bulk_create(cells, batch_size=1000)
        Experiment.objects.filter(pk=state.pk).update(size=F("size") + len(cells))
        return bool(cells)
