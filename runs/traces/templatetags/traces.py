from typing import Any

from django import template
from django.contrib.auth.models import User
from django.db.models import Q

from boards.models import Project
from boards.reading import records
from runs.models import Run
from runs.spec.modes import OBSERVED
from runs.traces.entry_types import CONTENT_OFF
from runs.traces.views import TokenForm, set_up_context

register = template.Library()


@register.inclusion_tag("traces/set_up.html", takes_context=True)
def trace_set_up(context: template.Context, project: Project, user: User) -> dict[str, Any]:
    form = TokenForm(auto_id="ingest_%s")
    return {**set_up_context(project, user), "form": form, "csrf_token": context.get("csrf_token")}


@register.inclusion_tag("traces/banner.html")
def trace_banner(run: Run) -> dict[str, Any]:
    if not run.declared.extracts_votes:
        return {}
    notices = records(run.id, Q(type=CONTENT_OFF))
    return {
        "run": run,
        "is_observed": run.declared is OBSERVED and not run.imported,
        "continues": run.spec_data.get("source", {}).get("continues", {}).get("board"),
        "settings": [notice.data.get("setting") for notice in notices],
    }
