"""Planning, starting, stopping and resuming a scan."""

import hashlib
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from boards.models import Project
from runs.audit.trail import add_to_trail
from runs.engine import leases
from runs.members.build import Unusable, build_member
from runs.members.prices import price_of
from runs.review import labels
from runs.review.models import Label
from runs.review.population import Place, ended_runs, places_in
from runs.review.quoting import mark_now
from runs.scans.estimating import estimate
from runs.scans.models import DECIDED, Method, Result, Scan, State
from runs.scans.prompts import system_message
from runs.scans.questions import Question, shipped_for
from runs.scans.spec import ScanSpec
from runs.spec.budgets import Budget, Dollars, budget_fields
from runs.spec.errors import Problem, SpecError
from runs.spec.members import SENT_FIELDS
from runs.spec.server_config import load_operator
from runs.spec.trust import model_beyond_trust

type Known = tuple[str, str, int, list[int]]
"""An earlier result's state, reason, mark and cited posts."""


@dataclass(frozen=True, slots=True)
class Plan:
    spec: ScanSpec
    project: Project
    prompt: str
    fingerprint: str
    places: list[Place]
    known: dict[Place, Known]


def plan_scan(spec: ScanSpec, project: Project, *, trusted: bool) -> Plan:
    """Checks the spec, and finds what it would read. It stores nothing, and calls no model."""
    if spec.project not in (None, project.slug):
        raise SpecError([Problem("project", f"is not {project.slug}, where the scan was started")])
    if project.archived_at:
        raise SpecError([Problem("", f"Project {project.slug} is archived. An admin can restore it.")])
    check_model(spec, spec.spending_limit, trusted=trusted)
    with _as_spec_error():
        places = places_in(ended_runs(project, spec.filters), spec.scope)
    prompt = system_message(spec.question, spec.scope) if spec.question else ""
    fingerprint = fingerprint_of(spec, prompt)
    return Plan(spec, project, prompt, fingerprint, places, _known(project, fingerprint) if prompt else {})


def check_model(spec: ScanSpec, budget: Budget | None, *, trusted: bool) -> None:
    if spec.model is None:
        return
    operator = load_operator()
    if not trusted:
        if problems := list(model_beyond_trust("model", spec.model, operator)):
            raise SpecError(problems)
    elif isinstance(member := build_member(spec.model), Unusable):
        raise SpecError([Problem("model", member.problem)])
    if isinstance(budget, Dollars) and not price_of(operator.model_for(spec.model)):
        message = "the model's price is not known, so give it a price, or give the budget in tokens"
        raise SpecError([Problem("budget", message)])


def fingerprint_of(spec: ScanSpec, prompt: str) -> str:
    """Covers all that decides a result, the model behind an operator's name included."""
    model = spec.model and load_operator().model_for(spec.model)
    called = model.model_dump(mode="json", include={"model", "base_url", *SENT_FIELDS}) if model else None
    asked = [spec.pattern, prompt, spec.scope, spec.gold, spec.part_chars, called]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()


def _known(project: Project, fingerprint: str) -> dict[Place, Known]:
    """Returns the results that need not be paid for again. A run is read afresh after a withholding."""
    same = Result.objects.filter(scan__project=project, scan__fingerprint=fingerprint, reused=False)
    current = same.filter(state__in=DECIDED).alias(now=mark_now()).filter(withheld_mark=F("now"))
    rows = current.order_by("-id").values_list("run_id", "post", "state", "reason", "withheld_mark", "cited")
    return {Place(row[0], row[1]): row[2:] for row in rows}


def preview(plan: Plan) -> dict[str, Any]:
    spec, new = plan.spec, [place for place in plan.places if place not in plan.known]
    shown = {"label": spec.label, "scope": spec.scope, "size": len(plan.places)}
    shown |= {"reused": len(plan.places) - len(new), "model_calls": 0, "estimate": None}
    if spec.model:
        shown |= estimate(new, load_operator().model_for(spec.model), plan.prompt, spec.part_chars)
    return {**shown, "prompt": plan.prompt or None, **budget_fields(spec.spending_limit)}


@transaction.atomic
def create_scan(plan: Plan, *, by: User | None, queued: bool) -> Scan:
    spec = plan.spec
    scan = Scan.objects.create(
        project=plan.project,
        label=_label_for(spec.label, plan.project),
        created_by=by,
        spec_data=spec.model_dump(mode="json", exclude_none=True),
        method=Method.MODEL if spec.model else Method.PATTERN,
        scope=spec.scope,
        model=spec.model.model if spec.model else "",
        prompt=plan.prompt,
        fingerprint=plan.fingerprint,
        size=len(plan.places),
        queued=queued,
        **budget_fields(spec.spending_limit),
    )
    # In random order, so that what a scan has read when its budget ends is not just one kind of run.
    places = random.Random(scan.pk).sample(plan.places, scan.size) if spec.model else plan.places
    Result.objects.bulk_create((_first_result(scan, place, plan) for place in places), batch_size=2000)
    add_to_trail("scan_started", by, project=plan.project, scan=scan.pk)
    return scan


def _first_result(scan: Scan, place: Place, plan: Plan) -> Result:
    result = Result(scan_id=scan.pk, run_id=place.run, post=place.post)
    if known := plan.known.get(place):
        result.state, result.reason, result.withheld_mark, result.cited = known
        result.reused = True
    return result


def _label_for(name: str, project: Project) -> Label:
    if label := labels.find_label(project, name):
        return label
    new = shipped_for(name) or Question(name, "")
    with _as_spec_error():
        labels.add_labels(project, new.label_set, [labels.NewLabel(new.label, new.description)], new.source)
    return labels.label_named(project, name)


@transaction.atomic
def stop(scan: Scan, *, by: User | None) -> None:
    if locked(scan).running:
        mark_ended(scan, Scan.StopReason.OWNER)
        add_to_trail("scan_stopped", by, project=scan.project, scan=scan.pk)


@transaction.atomic
def resume(scan: Scan, budget: Budget | None = None, *, by: User | None, queued: bool) -> None:
    """Carries on with what is pending, and tries again what failed. A new `budget` is a new total."""
    row = Scan.objects.filter(pk=scan.pk)
    leases.expire_dead_holders(row)
    state = locked(scan)
    if not queued and row.filter(leases.is_held()).exists():
        raise SpecError([Problem("", "Another process is working on this scan. Stop it, or wait for it.")])
    check_model(scan.spec, budget or spending_limit(state), trusted=by is None)
    note_results_changed(scan)
    scan.results.filter(state=State.FAILED).update(state=State.PENDING, reason="")
    more = budget_fields(budget) if budget else {}
    row.update(status=Scan.Status.RUNNING, stop_reason="", error="", queued=queued, **more)
    add_to_trail("scan_resumed", by, project=scan.project, scan=scan.pk)
    scan.refresh_from_db()


def locked(scan: Scan) -> Scan:
    return Scan.objects.select_for_update().get(pk=scan.pk)


def spending_limit(scan: Scan) -> Budget | None:
    return Dollars(scan.dollar_budget) if scan.dollar_budget else scan.budget


def mark_ended(scan: Scan, reason: str = "", error: str = "") -> None:
    """With no `reason`, it has finished. From now on its results count in reports."""
    scan.status = Scan.Status.STOPPED if reason else Scan.Status.FINISHED
    scan.stop_reason, scan.error = reason, error
    scan.save(update_fields=["status", "stop_reason", "error"])
    note_results_changed(scan)


def note_results_changed(scan: Scan) -> None:
    labels.note_change(set(scan.results.values_list("run_id", flat=True)))


@contextmanager
def _as_spec_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise SpecError(Problem("", message) for message in error.messages) from None
