"""The pages of scans."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from boards.models import Role
from runs.access import may, project_for, projects_for, require, signed_in
from runs.models import Run
from runs.review.labels import labels_of
from runs.scans import access, lifecycle, reports
from runs.scans.checking import Check
from runs.scans.forms import ScanForm
from runs.scans.models import Scan
from runs.scans.questions import SHIPPED
from runs.scans.spec import parse_scan, read_budget
from runs.scans.wording import preview_sentence
from runs.spec.errors import SpecError

SCANS_PER_PAGE = 25
RESULTS_PER_PAGE = 50


@require_safe
def scan_list(request: HttpRequest) -> HttpResponse:
    listed = access.scans_for(request.user).order_by("-created_at")
    page = Paginator(listed, SCANS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page_obj": page,
        "scans": [
            (scan, not access.why_hidden(scan, request.user) and reports.counts_of(scan)) for scan in page
        ],
        "projects": projects_for(request.user, Role.REVIEWER).filter(archived_at=None),
    }
    return render(request, "scans/list.html", context)


def new_scan(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug, Role.REVIEWER)
    form = ScanForm(request.POST or None, initial=request.GET.dict(), project=project)
    names = [*labels_of(project).values_list("name", flat=True), *(question.label for question in SHIPPED)]
    context = {
        "project": project,
        "form": form,
        "names": list(dict.fromkeys(names)),
        "may_ask": may(request.user, project, access.role_to_run(calls_model=True)),
    }
    if form.is_valid():
        try:
            spec = parse_scan(form.spec_data())
            require(request.user, project, access.role_to_run(calls_model=bool(spec.model)))
            plan = lifecycle.plan_scan(spec, project, trusted=False)
            if "preview" not in request.POST:
                return redirect(lifecycle.create_scan(plan, by=signed_in(request), queued=True))
            context |= {"preview": preview_sentence(lifecycle.preview(plan)), "prompt": plan.prompt}
        except SpecError as error:
            for problem in error.problems:
                is_shown = problem.field in ("label", "pattern", "question", "budget")
                form.add_error(*((problem.field, problem.message) if is_shown else (None, str(problem))))
    return render(request, "scans/new.html", context)


@require_safe
def scan_page(request: HttpRequest, scan_id: str) -> HttpResponse:
    scan = access.scan_for(request.user, scan_id)
    context = {
        "scan": scan,
        "hidden": access.why_hidden(scan, request.user),
        "stalled": reports.is_stalled(scan),
        "may_control": may(request.user, scan.project, access.role_to_run(calls_model=bool(scan.model))),
        "queue_url": may(request.user, scan.project, Role.REVIEWER) and _new_queue_url(scan),
    }
    if not context["hidden"]:
        context |= _findings(request, scan)
    return render(request, "scans/scan.html", context)


def _findings(request: HttpRequest, scan: Scan) -> dict[str, Any]:
    check = Check(scan)
    found = reports.report(scan, check)
    counts = {**found, "differing": len(check.differing)}
    offered = [(name, counts[name]) for name in ("yes", "no", "failed", "differing") if counts[name]]
    show = request.GET.get("show", "")
    if show not in reports.SHOWS:
        show = offered[0][0] if offered else "yes"
    page = Paginator(reports.results_shown(scan, check, show), RESULTS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    names = dict(Run.objects.filter(pk__in=[result.run_id for result in page]).values_list("pk", "name"))
    return {
        "found": found,
        "headline": reports.headline(found),
        "read": scan.size - found["pending"],
        "show": show,
        "offered": offered,
        "page_obj": page,
        "results": [(reports.result_json(result, scan, check), names[result.run_id]) for result in page],
    }


def _new_queue_url(scan: Scan) -> str:
    """Leads to the form for a queue that draws from the same runs."""
    filters = {f"only_{name}": value for name, value in scan.spec.filters.items()}
    query = urlencode({"labels": scan.label.name, "scope": scan.scope, **filters})
    return f"{reverse('new-queue', args=[scan.project.slug])}?{query}"


@require_safe
def results_file(request: HttpRequest, scan_id: str) -> HttpResponse:
    return reports.results_csv(access.scan_to_read(request.user, scan_id))


@require_POST
def stop(request: HttpRequest, scan_id: str) -> HttpResponse:
    scan = access.scan_to_control(request.user, scan_id)
    lifecycle.stop(scan, by=signed_in(request))
    return redirect(scan)


@require_POST
def resume(request: HttpRequest, scan_id: str) -> HttpResponse:
    scan = access.scan_to_control(request.user, scan_id)
    try:
        lifecycle.resume(scan, read_budget(request.POST.get("budget")), by=signed_in(request), queued=True)
    except SpecError as error:
        messages.error(request, str(error))
    return redirect(scan)
