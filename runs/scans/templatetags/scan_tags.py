from typing import Any

from django import template

from runs.access import Person
from runs.models import Run
from runs.review.quoting import unless_withheld
from runs.scans.access import why_hidden
from runs.scans.as_labels import standing

register = template.Library()


@register.inclusion_tag("scans/in_run.html")
def scan_results(run: Run, post: int | str, user: Person) -> dict[str, Any]:
    """What scans have said of the run, or of one of its posts."""
    results = standing().filter(run=run, post=post or 0).annotate(shown_reason=unless_withheld("reason"))
    shown = [each for each in results.select_related("scan__label") if not why_hidden(each.scan, user)]
    return {"run": run, "results": shown}
