"""The search page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from runs.access import projects_for, runs_for
from runs.review.models import label_names
from runs.search.authors import suggested_authors
from runs.search.forms import SearchForm
from runs.search.query import parse


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    results = form.results(request.user) if form.is_valid() else None
    chosen, projects = form.cleaned_data, list(projects_for(request.user))
    context = {
        "form": form,
        "results": results,
        "projects": projects,
        "authors": suggested_authors(runs_for(request.user)),
        "labels": label_names(projects),
        "within": runs_for(request.user).filter(pk=chosen["run"]).first() if chosen.get("run") else None,
        "filtered": bool({*form.changed_data} - {"q", "before", "limit"}),
        "exclusions": [" ".join(term.words) for term in parse(chosen["q"]) if term.excluded],
        "as_phrase": '"{}"'.format(chosen["q"].replace('"', " ")),
        "shortened": chosen["q"] if len(chosen["q"]) < len(request.GET.get("q", "").strip()) else "",
    }
    return render(request, "search/search.html", context)
