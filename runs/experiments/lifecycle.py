"""Creates, stops, resumes and settles experiments."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from boards.models import Project
from boards.text import counted, listed
from runs.audit.trail import add_to_trail
from runs.engine import leases
from runs.experiments import claims
from runs.experiments.attempts import cells_to_redo, reopen_cells
from runs.experiments.definitions import ChangedForGood, accept_changes, as_accepted, digests_now, names_used
from runs.experiments.design import Arm, Design
from runs.experiments.freezing import Plan
from runs.experiments.frozen_files import changed_files
from runs.experiments.measuring import remeasure_old_cells
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import bring_up_to_date
from runs.experiments.resources import check_design_trust
from runs.experiments.spending import spent_of, unpriced_members
from runs.members.readiness import check_settings
from runs.models import Run
from runs.spec.budgets import Budget, Dollars, budget_fields, in_units_of
from runs.spec.errors import Problem, SpecError
from runs.spec.server_config import Operator, load_operator


class CannotResume(Exception):
    pass


def approved_design(plan: Plan, *, trusted: bool) -> Design:
    """The design as it would be stored. Raises SpecError if it may not run here."""
    operator = load_operator()
    check_design_trust(plan.design, plan.folder, operator, trusted=trusted)
    for spec in plan.design.arm_specs():
        check_settings(spec)
    design = _with_operators_seeds(plan.design, operator) if plan.design.repeats > 1 else plan.design
    return with_definitions(design, plan.budget, operator)


def with_definitions(design: Design, budget: Budget | None, operator: Operator) -> Design:
    """Freezes what the operator's names stand for. Raises SpecError if the budget could not hold."""
    if problem := _unpriced_problem(design, budget, operator):
        raise SpecError([Problem("budget", problem)])
    return replace(design, definitions=digests_now(names_used(design), operator))


def _unpriced_problem(design: Design, budget: Budget | None, operator: Operator) -> str | None:
    unpriced = unpriced_members(design, operator) if isinstance(budget, Dollars) else []
    if not unpriced:
        return None
    fix = "Give each model a price = {input = …, output = …}, or give the budget in tokens"
    return f"no price is known for {listed(unpriced)}, so a budget in dollars would not hold. {fix}"


def _with_operators_seeds(design: Design, operator: Operator) -> Design:
    """Writes a seed from swarmboard.toml into the design, where each repeat gets one of its own from it."""

    def seeded(model: dict[str, Any]) -> dict[str, Any]:
        defined = None if "base_url" in model else operator.models.get(model.get("model", ""))
        return {"seed": defined.seed, **model} if defined and defined.seed is not None else model

    def in_arm(arm: Arm) -> Arm:
        judge = {"judge": seeded(arm.run["judge"])} if "judge" in arm.run else {}
        return replace(arm, run={**arm.run, **judge, "members": list(map(seeded, arm.run["members"]))})

    return replace(design, arms=list(map(in_arm, design.arms)))


def create_experiment(
    plan: Plan, project: Project, *, by: User | None = None, trusted: bool = False
) -> Experiment:
    """Stores the design and its cells. Hand it to `tasks.enqueue`, or work on it with `workers.work`."""
    return store_experiment(
        replace(plan, design=approved_design(plan, trusted=trusted)), project, by, trusted
    )


def store_experiment(plan: Plan, project: Project, by: User | None, trusted: bool) -> Experiment:
    """Stores a plan whose design has been approved."""
    design = plan.design
    with transaction.atomic():
        experiment = Experiment.objects.create(
            project=project,
            created_by=by,
            trusted=trusted,
            simulated=any(
                member.declared.simulated for spec in design.arm_specs() for member in spec.members
            ),
            folder=plan.folder,
            **budget_fields(plan.budget),
            definitions=as_accepted(names_used(design), load_operator()),
            concurrency=plan.concurrency,
            endpoint_limit=plan.endpoint_limit,
            **Experiment.frozen(design),
        )
        cells = (
            Cell(experiment=experiment, position=position, **place._asdict())
            for position, place in enumerate(design.places())
        )
        Cell.objects.bulk_create(cells, batch_size=1000)
        add_to_trail("experiment_started", by, project=project, experiment=experiment.id)
    return experiment


@transaction.atomic
def stop(experiment: Experiment, *, by: User | None = None) -> None:
    """Runs under way go on to their end, and whoever works on them then settles the experiment."""
    claims.halt(experiment, Experiment.StopReason.OWNER)
    add_to_trail("experiment_stopped", by, project=experiment.project, experiment=experiment.id)
    if not claims.held_cells().filter(experiment=experiment).exists():
        mark_ended(experiment)
    experiment.refresh_from_db()


def has_more_to_run(experiment: Experiment) -> bool:
    remeasure_old_cells(experiment)
    return experiment.status != Experiment.Status.FINISHED or cells_to_redo(experiment).exists()


def resume(
    experiment: Experiment, budget: Budget | None = None, *, by: User | None = None, **limits: int
) -> None:
    """Lets it run again, with its spoiled cells among those to run.

    `budget` replaces the total, which counts what was already spent; `limits` replace theirs.
    """
    if not has_more_to_run(experiment):
        return
    if experiment.restored:
        raise CannotResume("It came from an export. Resume it on the server where it was started.")
    if experiment.withheld_design:
        raise CannotResume("Part of its design is withheld, so its runs would not be the ones that it froze.")
    if change := next(changed_files(experiment.design.files, Path(experiment.folder)), None):
        raise CannotResume(f"{change}. Put it back, or start a new experiment.")
    operator, budget = load_operator(), budget or experiment.spending_limit
    try:
        definitions = accept_changes(experiment, operator)
    except ChangedForGood as error:
        raise CannotResume(f"{error}. Put it back, or start a new experiment.") from None
    if budget is not None:
        _check_budget(experiment, budget, operator)
    leases.expire_dead_holders(Run.objects.filter(cells__experiment=experiment, cells__status="running"))
    afresh = {"stop_reason": "", "error": "", "active_at": Now(), "definitions": definitions}
    with transaction.atomic():
        reopen_cells(claims.lock(experiment))
        row = Experiment.objects.filter(pk=experiment.pk)
        row.update(status="running", **budget_fields(budget), **afresh, **limits)
        amounts: dict[str, Any] = budget_fields(budget)
        add_to_trail(
            "experiment_resumed", by, project=experiment.project, experiment=experiment.id, **amounts
        )
    experiment.refresh_from_db()


def _check_budget(experiment: Experiment, budget: Budget, operator: Operator) -> None:
    if problem := _unpriced_problem(experiment.design, budget, operator):
        raise CannotResume(f"The budget cannot be used: {problem}.")
    if isinstance(budget, Dollars) and experiment.cost is None and experiment.tokens:
        raise CannotResume("What it has cost so far is not known, so give its budget in tokens.")
    spent, before = spent_of(experiment, budget), experiment.spending_limit
    is_no_larger = type(budget) is type(before) and budget <= (before or 0)
    is_used_up = spent >= budget and not experiment.cells.filter(status="running").exists()
    if is_used_up or (experiment.stop_reason == Experiment.StopReason.BUDGET and is_no_larger):
        amounts = f"{in_units_of(budget, spent)}, and its budget is {in_units_of(budget, budget)}"
        raise CannotResume(f"It has spent {amounts}. Give a larger one.")


def settle(experiment: Experiment) -> None:
    """The figures are stored first, so that whoever sees it end can open its report at once."""
    bring_up_to_date(Experiment.objects.get(pk=experiment.pk))
    mark_ended(experiment)


def mark_ended(experiment: Experiment) -> None:
    row = Experiment.objects.filter(pk=experiment.pk, status="running")
    all_run = row.filter(finished=F("size"))
    if spoiled := cells_to_redo(experiment).count():
        error = f"Still spoiled, or ended by an error: {counted(spoiled, 'run')}. Fix the cause, then resume."
        all_run.filter(error="").update(stop_reason=Experiment.StopReason.ERROR, error=error)
    else:
        all_run.update(status="finished", stop_reason="", error="", queued=False)
    row.exclude(stop_reason="").update(status="stopped", queued=False)
