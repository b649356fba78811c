"""`swarmboard.load`."""

from runs.experiments.management.base import experiment_named
from runs.kit.commands import BadInput, run_named
from swarmboard.library.attributions import Attribution
from swarmboard.library.experiments import Study, study_of
from swarmboard.library.session import blocking
from swarmboard.library.single_runs import RunResult


@blocking
def load(identifier: str) -> RunResult | Study | Attribution:
    """Returns a stored run or experiment, by its id or the address of its page."""
    try:
        return RunResult(run_named(identifier))
    except BadInput:
        pass
    try:
        return study_of(experiment_named(identifier))
    except BadInput as error:
        raise LookupError(f"No run has that id. {error}") from None
