"""Runs a scan in this process, for the command and the Python API."""

import time
from collections.abc import Mapping
from typing import Any

from rich.console import Console

from boards.models import Project
from boards.text import quoted, storable
from runs.engine.scheduler import Scheduler
from runs.kit.commands import BadInput, project_named
from runs.kit.terminal import one_line
from runs.scans import lifecycle
from runs.scans.models import Scan
from runs.scans.reports import counts_of
from runs.scans.spec import parse_scan
from runs.scans.supply import supply_for
from runs.spec.errors import SpecError
from runs.system.signals import stop_on_signals

PROGRESS_SECONDS = 3


def plan_here(data: Mapping[str, Any], project: str | None, source: str | None = None) -> lifecycle.Plan:
    """With no project named, it is that of the spec's experiment, or else the default one."""
    spec = parse_scan(data, source)
    holding = Project.objects.filter(experiments=spec.experiment).first() if spec.experiment else None
    slug = project or spec.project or (holding.slug if holding else "default")
    try:
        return lifecycle.plan_scan(spec, project_named(slug), trusted=True)
    except SpecError as error:
        raise SpecError(error.problems, error.source or source) from None


def scan_named(identifier: str) -> Scan:
    """By its id, or by the address of its page."""
    scan_id = storable(identifier).rpartition("/scans/")[2].partition("/")[0]
    if scan := Scan.objects.filter(pk=scan_id).first():
        return scan
    raise BadInput(f"There is no scan {quoted(identifier)}.")


def see_through(scan: Scan, console: Console) -> bool:
    """Works on the scan until it ends. Returns False if it was interrupted, which stops it."""
    supply, scheduler = supply_for(scan), Scheduler()
    report_at = time.monotonic() + PROGRESS_SECONDS

    def show_progress() -> None:
        nonlocal report_at
        if time.monotonic() >= report_at:
            report_at, counts = time.monotonic() + PROGRESS_SECONDS, counts_of(scan)
            read = scan.size - counts["pending"]
            console.print(f"Read {read:,} of {scan.size:,}, and failed on {counts['failed']:,}.")

    console.print(one_line(f"Scan {scan.pk}: {scan.marked_name}, over {scan.size:,} {scan.scope}s."))
    supply.on_progress = show_progress
    scheduler.add(supply)
    with stop_on_signals(hangup=True) as stop:
        scheduler.run(stop)
    if stop.is_set():
        lifecycle.stop(scan, by=None)
    scan.refresh_from_db()
    return not stop.is_set()
