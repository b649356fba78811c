from typing import Any

from django import template

from runs.access import is_shared
from runs.goals.status import goal_status
from runs.models import Run
from runs.modes.goal.checks import why_it_failed

register = template.Library()

CHECKS_SHOWN = 5


@register.inclusion_tag("goals/panel.html")
def goal_panel(run: Run) -> dict[str, Any]:
    status = goal_status(run)
    members, checks = status["members"], status["checks"]
    latest = [
        {
            **check,
            "number": number,
            "why": why_it_failed(check),
            "running": number == len(checks) and not run.closed,
        }
        for number, check in enumerate(checks, start=1)
    ][-CHECKS_SHOWN:]
    return {
        **status,
        "run": run,
        "links": not is_shared(run),
        "awake": [member["name"] for member in members if member["state"] == "awake"],
        "unstarted": [member["name"] for member in members if member["state"] == "not started"],
        "confirmed": [member["name"] for member in members if member["confirmed"]],
        "awaited": [member["name"] for member in members if not member["confirmed"]],
        "latest_checks": latest[::-1],
    }
