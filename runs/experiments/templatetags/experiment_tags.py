"""`{% load experiment_tags %}`."""

from typing import Any

from django import template

from runs.access import is_shared
from runs.experiments.models import Cell, Experiment
from runs.models import Run

register = template.Library()


@register.inclusion_tag("pages/status.html")
def experiment_status(experiment: Experiment) -> dict[str, str]:
    if experiment.stalled:
        return {"label": "Interrupted", "tone": "warn"}
    if experiment.running:
        return {"label": "Stopping" if experiment.stop_reason else "Live", "tone": "live"}
    tone = {"": "", "error": "bad"}.get(experiment.stop_reason, "warn")
    return {"label": experiment.get_status_display(), "tone": tone}


@register.inclusion_tag("experiments/membership.html")
def experiment_membership(run: Run) -> dict[str, Any]:
    """Where a run stands in its experiment. A share link shows none of it, as a grade can give gold away."""
    if is_shared(run):
        return {}
    cells = Cell.objects.filter(experiment__project_id=run.project_id).select_related("experiment")
    cells = cells.defer("experiment__design_text", "experiment__figures_text")
    if cell := cells.filter(run_id=run.id).first():
        return {"cell": cell, "grade": cell.grade and cell.grade_entry(), "attempts": cell.attempts.all()}
    return {"cell": cells.filter(attempts__run_id=run.id).first(), "is_set_aside": True}
