"""`swarmboard.load`."""

from contextlib import suppress

from runs.experiments.management.base import experiment_named
from runs.kit.commands import BadInput, run_named
from runs.scans.foreground import scan_named
from swarmboard.library.attributions import Attribution
from swarmboard.library.experiments import Study, study_of
from swarmboard.library.scans import ScanResult
from swarmboard.library.session import blocking
from swarmboard.library.single_runs import RunResult


@blocking
def load(identifier: str) -> RunResult | Study | Attribution | ScanResult:
    """Returns a stored run, experiment or scan, by its id or the address of its page."""
    with suppress(BadInput):
        return RunResult(run_named(identifier))
    with suppress(BadInput):
        return ScanResult(scan_named(identifier))
    try:
        return study_of(experiment_named(identifier))
    except BadInput as error:
        raise LookupError(f"No run has that id. {error}") from None
