"""The list of runs."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from boards.models import Role
from runs.access import projects_for, runs_for
from runs.kit.run_filters import RunFilter
from runs.models import Status
from runs.record.counting import load_spellings
from runs.review.models import label_names
from runs.review.notes import labels_by_run
from runs.scans.as_labels import marked_names

RUNS_PER_PAGE = 50


@require_safe
def archive(request: HttpRequest) -> HttpResponse:
    visible = runs_for(request.user)
    chosen = RunFilter(request.GET, visible, request=request)
    matching = chosen.qs if chosen.is_valid() else visible.none()
    live_first = matching.annotate(ended=Q(status=Status.CLOSED), waiting=Q(status=Status.QUEUED)).order_by(
        "ended", "waiting", "-created_at"
    )
    # Only ids are sorted: whole rows carry their specs.
    found = live_first.values_list("pk", flat=True)
    # Looking for words reads every name and goal, which counting the matches would do again.
    listed = list(found) if request.GET.get("q") else found
    page = Paginator(listed, RUNS_PER_PAGE).get_page(request.GET.get("page"))
    ids = list(page)
    runs = visible.in_bulk(ids)
    load_spellings(runs.values())
    labels, projects = labels_by_run(ids), list(projects_for(request.user))
    context = {
        "runs": [(runs[run_id], labels[run_id]) for run_id in ids if run_id in runs],
        "labels": [*label_names(projects), *marked_names(projects)],
        "listed_projects": [each for each in projects if request.GET.get("project") in (None, "", each.slug)],
        "page_obj": page,
        "form": chosen.form,
        "filtered": chosen.form.has_changed(),
        "projects": projects,
        "may_start": projects_for(request.user, Role.RUNNER).exists(),
    }
    return render(request, "pages/archive.html", context)
