"""Creates, stops, resumes and settles experiments."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from boards.models import Project
from runs.audit.trail import audit
from runs.experiments import claims
from runs.experiments.design import Design
from runs.experiments.freezing import Plan
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import bring_up_to_date
from runs.experiments.resources import check_design_trust, definitions_used, drift, endpoints_of, is_instant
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
    """Stores the design and its cells. Hand it to `tasks.enqueue`, or work on it with `lanes.work`."""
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


def lane_count(experiment: Experiment) -> int:
    """As many as can be kept busy."""
    design, operator = experiment.design, load_operator()
    if is_instant(design):
        return 1
    most = min(experiment.concurrency, experiment.size - experiment.finished)
    endpoints = [endpoints_of(spec, operator) for spec in design.arm_specs()]
    if all(endpoints):
        most = min(most, experiment.endpoint_limit * len(set().union(*endpoints)))
    return max(1, most)


@transaction.atomic
def stop(experiment: Experiment, *, by: User | None = None) -> None:
    """Runs under way go on to their end, and their lanes then settle the experiment."""
    claims.halt(experiment, Experiment.StopReason.OWNER)
    audit("experiment_stopped", by, project=experiment.project, experiment=experiment.id)
    if not experiment.cells.filter(status="running", held_until__gt=timezone.now()).exists():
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
    if change := next(drift(experiment.design, experiment.folder, load_operator()), None):
        raise CannotResume(f"{change}. Put it back, or start a new experiment.")
    budget, spent = budget or experiment.budget, claims.tokens_spent(experiment)
    if budget is not None and spent >= budget and not experiment.cells.filter(status="running").exists():
        raise CannotResume(f"It has spent {spent:,} tokens, and its budget is {budget:,}. Give a larger one.")
    claims.expire_dead_holders(experiment)
    afresh = {"stop_reason": "", "error": "", "failures_in_a_row": 0, "active_at": timezone.now()}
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
    row.filter(finished=experiment.size).update(status="finished", stop_reason="", error="")
    row.exclude(stop_reason="").update(status="stopped")
