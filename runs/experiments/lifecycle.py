"""Creates, stops, resumes and settles experiments."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Now

from boards.models import Project
from runs.audit.trail import audit
from runs.engine import leases
from runs.experiments import claims
from runs.experiments.design import Design
from runs.experiments.drift import FrozenThings
from runs.experiments.freezing import Plan
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import bring_up_to_date
from runs.experiments.resources import check_design_trust, definitions_used
from runs.experiments.spending import tokens_spent
from runs.models import Run
from runs.spec.members import kind_of
from runs.spec.server_config import load_operator


class CannotResume(Exception):
    pass


def approved_design(plan: Plan, *, trusted: bool) -> Design:
    """The design as it would be stored. Raises SpecError if it may not run here."""
    operator = load_operator()
    check_design_trust(plan.design, plan.folder, operator, trusted=trusted)
    return replace(plan.design, definitions=definitions_used(plan.design, operator))


def create_experiment(
    plan: Plan, project: Project, *, by: User | None = None, trusted: bool = False
) -> Experiment:
    """Stores the design and its cells. Hand it to `tasks.enqueue`, or work on it with `workers.work`."""
    design = approved_design(plan, trusted=trusted)
    with transaction.atomic():
        experiment = Experiment.objects.create(
            project=project,
            created_by=by,
            trusted=trusted,
            simulated=any(kind_of(member).simulated for arm in design.arms for member in arm.run["members"]),
            folder=plan.folder,
            budget=plan.budget,
            concurrency=plan.concurrency,
            endpoint_limit=plan.endpoint_limit,
            **Experiment.frozen(design),
        )
        cells = (
            Cell(experiment=experiment, position=position, **place._asdict())
            for position, place in enumerate(design.places())
        )
        Cell.objects.bulk_create(cells, batch_size=1000)
        audit("experiment_started", by, project=project, experiment=experiment.id)
    return experiment


@transaction.atomic
def stop(experiment: Experiment, *, by: User | None = None) -> None:
    """Runs under way go on to their end, and whoever works on them then settles the experiment."""
    claims.halt(experiment, Experiment.StopReason.OWNER)
    audit("experiment_stopped", by, project=experiment.project, experiment=experiment.id)
    if not claims.held_cells().filter(experiment=experiment).exists():
        mark_ended(experiment)
    experiment.refresh_from_db()


def resume(
    experiment: Experiment, budget: int | None = None, *, by: User | None = None, **limits: int
) -> None:
    """`budget` replaces the total, which counts what was already spent; `limits` replace theirs."""
    if experiment.status == Experiment.Status.FINISHED:
        return
    if experiment.restored:
        raise CannotResume("It came from an export. Resume it on the server where it was started.")
    if experiment.withheld_design:
        raise CannotResume("Part of its design is withheld, so its runs would not be the ones that it froze.")
    if change := next(FrozenThings(experiment).changes(), None):
        raise CannotResume(f"{change}. Put it back, or start a new experiment.")
    budget, spent = budget or experiment.budget, tokens_spent(experiment)
    if budget is not None and spent >= budget and not experiment.cells.filter(status="running").exists():
        raise CannotResume(f"It has spent {spent:,} tokens, and its budget is {budget:,}. Give a larger one.")
    leases.expire_dead_holders(Run.objects.filter(cells__experiment=experiment, cells__status="running"))
    afresh = {"stop_reason": "", "error": "", "active_at": Now()}
    with transaction.atomic():
        Experiment.objects.filter(pk=experiment.pk).update(
            status="running", budget=budget, **afresh, **limits
        )
        audit("experiment_resumed", by, project=experiment.project, experiment=experiment.id, budget=budget)
    experiment.refresh_from_db()


def settle(experiment: Experiment) -> None:
    """The figures are stored first, so that whoever sees it end can open its report at once."""
    bring_up_to_date(Experiment.objects.get(pk=experiment.pk))
    mark_ended(experiment)


def mark_ended(experiment: Experiment) -> None:
    row = Experiment.objects.filter(pk=experiment.pk, status="running")
    row.filter(finished=experiment.size).update(status="finished", stop_reason="", error="", queued=False)
    row.exclude(stop_reason="").update(status="stopped", queued=False)
