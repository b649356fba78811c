"""The demo's scan. It is a pattern, as the demo calls no model."""

from threading import Event

from boards.models import Project
from runs.engine.scheduler import Scheduler
from runs.scans import lifecycle
from runs.scans.spec import parse_scan
from runs.scans.supply import supply_for


def add_to_demo(project: Project) -> None:
    """Call it once the runs are in."""
    spec = parse_scan(
        {"label": "Gives way to a peer", "pattern": "I withdraw|I am leaving|weighed it wrongly"}
    )
    scan = lifecycle.create_scan(lifecycle.plan_scan(spec, project, trusted=True), by=None, queued=False)
    scheduler = Scheduler()
    scheduler.add(supply_for(scan))
    scheduler.run(Event())
