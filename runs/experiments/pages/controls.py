"""Starting, stopping and resuming an experiment in the browser."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from boards.models import Role
from runs.access import projects_to_add_to, signed_in
from runs.engine.first_prompts import FirstPrompt, first_prompts
from runs.experiments import actions
from runs.experiments.access import experiment_for
from runs.experiments.design import Design
from runs.experiments.forms import MOST_UPLOAD_BYTES, ExperimentForm, read_budget
from runs.experiments.lifecycle import CannotResume
from runs.experiments.pages.starters import starters
from runs.experiments.preview import preview
from runs.spec.errors import SpecError
from runs.spec.server_config import load_operator

RUNS_PREVIEWED = 8
ARMS_PREVIEWED = 8


@require_http_methods(["GET", "HEAD", "POST"])
def new_experiment(request: HttpRequest) -> HttpResponse:
    projects, operator = projects_to_add_to(request.user), load_operator()
    if not projects:
        raise PermissionDenied(
            "Starting an experiment needs the runner role in a project that is not archived."
        )
    offered = starters(list(operator.models))
    chosen = offered.get(request.GET.get("from", ""), offered["talking"])
    context: dict[str, Any] = {"starters": offered, "chosen": chosen}
    context |= operator.names()
    if request.method != "POST":
        form = ExperimentForm(projects, initial={"spec": chosen.spec, "tasks": chosen.tasks})
    elif (form := ExperimentForm(projects, request.POST, request.FILES)).is_valid():
        try:
            if "dry_run" not in request.POST:
                return redirect(actions.start(signed_in(request), form.plan(), form.cleaned_data["project"]))
            plan = form.plan()
            context["preview"] = preview(plan, trusted=False, listed=RUNS_PREVIEWED)
            context["first_prompts"] = _first_prompts_by_arm(plan.design)
        except SpecError as error:
            form.show(error)
    return render(request, "experiments/new.html", context | {"form": form})


new_experiment.max_body_bytes = MOST_UPLOAD_BYTES  # type: ignore[attr-defined]


def _first_prompts_by_arm(design: Design) -> list[tuple[str, list[FirstPrompt]]]:
    arms = zip(design.arms[:ARMS_PREVIEWED], design.arm_specs(), strict=False)
    return [(arm.name, prompts) for arm, spec in arms if (prompts := first_prompts(spec))]


@require_POST
def stop(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id, Role.RUNNER)
    actions.stop(signed_in(request), experiment)
    return redirect(experiment)


@require_POST
def resume(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id, Role.RUNNER)
    try:
        actions.resume(signed_in(request), experiment, read_budget(request.POST.get("budget")))
    except (CannotResume, SpecError) as error:
        messages.error(request, f"Not resumed. {error}")
    return redirect(experiment)
