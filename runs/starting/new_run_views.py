from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from boards.models import Project, Role
from runs.access import run_for, signed_in
from runs.engine.first_prompts import first_prompts
from runs.kit.project_form import ProjectChoiceForm
from runs.spec.modes import startable_modes
from runs.spec.protocols import protocols
from runs.spec.run import RunSpec, SpecError, parse_spec
from runs.spec.server_config import load_operator
from runs.spec.toml_text import parse_toml
from runs.spec.trust import check_trust
from runs.starting import drafts
from runs.starting.actions import projects_to_start_in, start_run
from runs.starting.fields import Paragraphs
from runs.starting.member_form import MOST_MEMBERS
from runs.starting.run_form import RunForm
from runs.starting.seat_views import seats_page


class SpecForm(ProjectChoiceForm):
    spec = Paragraphs("Spec, in TOML", rows=18)


@never_cache
def new_run(request: HttpRequest, run_id: str | None = None) -> HttpResponse:
    """With `run_id`, the form starts as a copy of that run."""
    source = run_for(request.user, run_id, Role.RUNNER) if run_id else None
    projects = projects_to_start_in(request.user)
    try:
        operator = load_operator()
    except SpecError as error:
        return render(request, "starting/unconfigured.html", {"error": error}, status=503)
    context: dict[str, Any] = {
        "modes": startable_modes(),
        "protocols": protocols(),
        "operator": operator,
        "source": source,
        "most": MOST_MEMBERS,
    }
    initial = {**drafts.blank(operator), "project": request.GET.get("project")}
    if source:
        if not source.has_spec:
            raise Http404("A run from another tool's log has no spec to copy.")
        initial, context["lost"] = drafts.copy_of(source, operator)
    form = RunForm(request.POST or None, operator=operator, initial=initial, projects=projects)
    if form.is_valid():
        try:
            if "preview" not in request.GET:
                return _start(request, form.spec(), form.cleaned_data["project"])
            check_trust(spec := form.spec(), trusted=False)
            context |= {"previewed": True, "prompts": first_prompts(spec)}
        except SpecError as error:
            form.show(error.problems)
    return render(request, "starting/new_run.html", {**context, "form": form})


@never_cache
def new_run_from_spec(request: HttpRequest) -> HttpResponse:
    form = SpecForm(request.POST or None, projects=projects_to_start_in(request.user))
    if form.is_valid():
        try:
            spec = parse_spec(parse_toml(form.cleaned_data["spec"]))
            return _start(request, spec, form.cleaned_data["project"])
        except SpecError as error:
            form.add_error("spec", str(error).splitlines())
    return render(request, "starting/paste_spec.html", {"form": form})


def _start(request: HttpRequest, spec: RunSpec, project: Project) -> HttpResponse:
    run, tokens = start_run(spec, project, by=signed_in(request))
    if tokens:
        return seats_page(request, run, tokens)
    return redirect(run) if spec.declared.gives_turns else redirect("run-seats", run.id)
