"""What imports add to other pages: `{% load importers %}`."""

import json
from contextlib import suppress
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.db.models import Q

from boards.posts import Posted
from boards.reading import records
from runs.access import is_shared, projects_to_add_to
from runs.importers import uploads
from runs.importers.names import LABELS
from runs.models import Run

register = template.Library()

SHOWN_OF_FIELDS = 200_000


@register.filter
def format_label(name: str) -> str:
    return LABELS[name]


@register.inclusion_tag("importers/drop.html", takes_context=True)
def import_form(context: template.Context, user: User) -> dict[str, Any]:
    return {
        "projects": list(projects_to_add_to(user).order_by("name")),
        "chosen": context["request"].GET.get("project", "default"),
        "formats": LABELS,
        "max_bytes": uploads.MAX_BYTES,
        "max_files": uploads.MAX_FILES,
    }


@register.inclusion_tag("importers/fields.html")
def imported_fields(run: Run, post: Posted) -> dict[str, Any]:
    """They can hold prompts and gold answers, so a share link does not show them."""
    if not run.declared.extracts_votes or post.withheld or is_shared(run):
        return {}
    fields = next(records(run.id, Q(seq=post.seq))).texts.get("extra", "")
    with suppress(ValueError, RecursionError):
        fields = json.dumps(json.loads(fields), indent=2, ensure_ascii=False)
    return {"fields": fields[:SHOWN_OF_FIELDS], "cut": len(fields) > SHOWN_OF_FIELDS}
