"""Lets an operator try the connection to a model of `swarmboard.toml`, with one short call."""

import time
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from runs.audit.trail import add_to_trail
from runs.engine.jobs import Job, Jobs
from runs.members.base import Context, Message, Reply, TurnError
from runs.spec.errors import SpecError
from runs.spec.members import ModelChoice
from runs.spec.server_config import load_operator

QUESTION = "Reply with the one word: ready"
MOST_SECONDS = 25
POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Trial:
    name: str
    reply: Reply | None = None
    ms: int = 0
    problem: str = ""


@never_cache
def models_page(request: HttpRequest) -> HttpResponse:
    """A POST tries the model that it names."""
    if not request.user.is_superuser:
        raise PermissionDenied("Only the server's operator can try its models.")
    try:
        models = load_operator().models
    except SpecError as error:
        return render(request, "starting/unconfigured.html", {"error": error}, status=503)
    trial = None
    if name := request.POST.get("model"):
        if name not in models:
            raise Http404("There is no such model.")
        add_to_trail("model_tried", request.user, model=name)
        trial = try_model(name)
    return render(request, "starting/models.html", {"models": models, "trial": trial, "question": QUESTION})


def try_model(name: str) -> Trial:
    # Only here, as the connections are slow to load.
    from runs.members.model import build

    try:
        model = build(ModelChoice(model=name), Context(None, trusted=False))
    except TurnError as error:
        return Trial(name, problem=str(error))
    jobs = Jobs()
    jobs.add(name, lambda: model.ask([Message("user", QUESTION)]), MOST_SECONDS)
    jobs.launch()
    try:
        job = _first_outcome(jobs)
    finally:
        jobs.cancel()
    if job is None or isinstance(job.error, TimeoutError):
        return Trial(name, problem=f"No reply came within {MOST_SECONDS} seconds.")
    if isinstance(job.error, TurnError):
        return Trial(name, problem=str(job.error))
    if job.error:
        raise job.error
    return Trial(name, job.result, job.ms)


def _first_outcome(jobs: Jobs) -> Job | None:
    """A run would wait an outage out. Here, the first failure is the answer."""
    deadline = time.monotonic() + MOST_SECONDS
    while time.monotonic() < deadline:
        for _, job in jobs.collect() or jobs.end_those_in_outages():
            return job
        time.sleep(POLL_SECONDS)
    return None
