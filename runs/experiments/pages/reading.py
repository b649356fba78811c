"""The list of experiments, and the tabs of one: Report, Runs, Design and Audit."""

import json
from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.models import Role
from runs.access import may, projects_for
from runs.experiments import plots, presentation
from runs.experiments.access import experiment_for, experiments_for, narrowed
from runs.experiments.audit import audit
from runs.experiments.downloads import cell_json, download
from runs.experiments.models import Experiment
from runs.experiments.outcomes import FILTERS, measure_named
from runs.experiments.pages.grid import grid_rows, tasks_that_differ
from runs.experiments.reports import figures_of, notes
from runs.experiments.selection import Selection, cells_with_ids
from runs.experiments.special import reporter_of
from runs.record.counting import load_spellings

PER_PAGE = 50
TABS = {"report": "", "runs": "runs/", "design": "design/", "audit": "audit/"}
NOTABLE = ("unanimous_wrong", "minority_gave_in", "premature", "contested", "unparsed", "failed")


@require_safe
def experiment_list(request: HttpRequest) -> HttpResponse:
    asked = {name: request.GET.get(name, "") for name in ("q", "project", "status")}
    page = Paginator(narrowed(experiments_for(request.user), **asked), PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "page_obj": page,
        "asked": asked,
        "filtered": any(asked.values()),
        "statuses": Experiment.Status.choices,
        "projects": list(projects_for(request.user)),
        "may_start": projects_for(request.user, Role.RUNNER).exists(),
    }
    return render(request, "experiments/list.html", context)


def _tab(
    request: HttpRequest, experiment: Experiment, tab: str, context: dict[str, Any], template: str = ""
) -> HttpResponse:
    design = experiment.design
    shared = {
        "experiment": experiment,
        "design": design,
        "shape": presentation.shape(len(design.arms), len(design.tasks), design.repeats),
        "may_withhold": may(request.user, experiment.project, Role.ADMIN),
        "may_run": may(request.user, experiment.project, Role.RUNNER) and not experiment.restored,
        "under_way": experiment.cells.filter(status="running").count(),
        # The audit is too much work to repeat, and a larger design takes longer to draw.
        "poll": experiment.running and tab != "audit" and 2 + experiment.size // 5000,
        "tabs": TABS,
        "tab": tab,
    }
    return render(request, template or f"experiments/{tab}.html", shared | context)


@require_safe
def report_tab(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id)
    if reporter := reporter_of(experiment):
        return _tab(request, experiment, "report", reporter.context(experiment), reporter.page_template)
    figures = figures_of(experiment) if experiment.finished else {"measures": [], "primary": None}
    asked = request.GET.get("measure")
    measure: str = asked if asked and asked in figures["measures"] else figures["primary"]
    differing = bool(measure and request.GET.get("differing"))
    tasks = tasks_that_differ(experiment, measure) if differing else range(len(experiment.design.tasks))
    page = Paginator(tasks, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page_obj": page,
        "differing": differing,
        "grid": grid_rows(experiment, list(page), measure),
    }
    if experiment.finished:
        context |= {"figures": figures, "tables": presentation.tables(figures), "notes": notes(experiment)}
    return _tab(request, experiment, "report", context | (_results(figures, measure) if measure else {}))


def _results(figures: presentation.Figures, measure: str) -> dict[str, Any]:
    return {
        "measure": measure_named(measure),
        "measures": [measure_named(key) for key in figures["measures"]],
        "arms_plot": plots.arms_plot(figures, measure),
        "effects_plot": plots.effects_plot(figures, measure),
        "rounds_plot": plots.rounds_plot(figures),
        "spending_plot": plots.spending_plot(figures, measure),
        "patterns": [
            (FILTERS[name].label, count, presentation.runs_query(show=name))
            for name in NOTABLE
            if (count := figures["patterns"].get(name))
        ],
    }


@require_safe
def runs_tab(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id)
    selection = Selection(experiment, request.GET)
    chosen = selection.cell_ids() if selection.is_valid() else []
    page = Paginator(chosen, PER_PAGE).get_page(request.GET.get("page"))
    rows = [(cell, cell_json(experiment, cell)) for cell in cells_with_ids(list(page))]
    load_spellings(cell.run for cell, _ in rows if cell.run)
    return _tab(request, experiment, "runs", {"form": selection, "page_obj": page, "rows": rows})


@require_safe
def design_tab(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id)
    design = experiment.design
    context = {
        "arm_specs": [(arm, json.dumps(arm.run, indent=2, ensure_ascii=False)) for arm in design.arms],
        "digests": [*design.files.items(), *design.definitions.items()],
        "order": [design.describe(place) for place in islice(design.places(), PER_PAGE)],
    }
    return _tab(request, experiment, "design", context)


@require_safe
def audit_tab(request: HttpRequest, experiment_id: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id)
    found = audit(experiment)
    context = {
        "audit": found,
        "checks": [(name, meaning, found.passed(name)) for name, meaning in found.checks.items()],
        "page_obj": Paginator(found.findings, PER_PAGE).get_page(request.GET.get("page")),
    }
    return _tab(request, experiment, "audit", context)


@require_safe
def results_file(request: HttpRequest, experiment_id: str, name: str) -> HttpResponse:
    experiment = experiment_for(request.user, experiment_id)
    selection = Selection(experiment, request.GET)
    if not selection.is_valid():
        return HttpResponseBadRequest(selection.errors.as_text(), content_type="text/plain")
    return download(experiment, name, selection.cell_ids(), request.GET.get("measure"))
