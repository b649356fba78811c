"""`swarmboard.scan`, and the scan that it returns."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from runs.scans import lifecycle
from runs.scans.foreground import plan_here, scan_named, see_through
from runs.scans.models import Scan
from runs.scans.reports import RESULT_COLUMNS, headline, report, result_rows
from runs.scans.spec import read_budget
from runs.spec.files import read_toml
from swarmboard.library.fields import WithFields
from swarmboard.library.frames import frame
from swarmboard.library.inputs import Spec, plain_spec, progress_console, spec_path
from swarmboard.library.session import blocking


class ScanResult(WithFields):
    """A scan as it was when it was loaded. Each field of its JSON, such as `yes`, is an attribute."""

    noun = "scan"

    def __init__(self, stored: Scan) -> None:
        self._stored = stored
        self.json = report(stored)

    def __repr__(self) -> str:
        return f"<Scan {self.id}, {self.status}: {headline(self.json)} {self.url}>"

    @blocking
    def results(self) -> pd.DataFrame:
        """One row for each run or post. `value` is missing where the scan failed, or has yet to read."""
        rows = ([row[column] for column in RESULT_COLUMNS] for row in result_rows(self._stored))
        return frame(RESULT_COLUMNS, rows).astype({"value": "boolean"})


def scan(
    spec: Spec | None = None,
    *,
    project: str | None = None,
    resume: str | None = None,
    budget: int | str | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> Any:
    """Runs a scan to its end, and returns it. The spec is a dict, or the path of a TOML file.

    With `dry_run` it returns a dict of the calls and cost, and starts nothing. In place of a spec, `resume`
    takes the id of a scan to carry on with. A bad spec raises `SpecError`.
    """
    if (spec is None) == (resume is None) or (resume and dry_run):
        raise TypeError("Give a spec, or else resume=ID with no dry_run.")
    console = progress_console(progress)

    def plan() -> lifecycle.Plan:
        data = plain_spec(spec) if isinstance(spec, Mapping) else read_toml(spec_path(spec))
        return plan_here(data | ({"budget": budget} if budget else {}), project)

    @blocking
    def start_and_read() -> tuple[ScanResult, bool]:
        if resume:
            stored = scan_named(resume)
            lifecycle.resume(stored, read_budget(budget), by=None, queued=False)
        else:
            stored = lifecycle.create_scan(plan(), by=None, queued=False)
        ended = see_through(stored, console)
        return ScanResult(stored), ended

    if dry_run:
        return blocking(lambda: lifecycle.preview(plan()))()
    result, ended = start_and_read()
    again = f"To carry on: swarmboard.scan(resume={result.id!r})"
    if not ended:
        raise KeyboardInterrupt(f"The scan was stopped. {again}")
    if result.error:
        raise RuntimeError(f"{result.error} {again}")
    return result
