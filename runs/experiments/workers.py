"""A lane works through an experiment's cells, one at a time. Any number may run, in any process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock

from boards.reading import records
from boards.writer import Superseded
from runs.engine.driving import drive
from runs.experiments import claims
from runs.experiments.grading import GraderError, grade_once
from runs.experiments.lifecycle import settle
from runs.experiments.measuring import measure
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import bring_up_to_date
from runs.experiments.resources import drift
from runs.models import Run
from runs.spec.errors import SpecError
from runs.spec.server_config import load_operator

WAIT_SECONDS = 0.25
REFRESH_SECONDS = 2
RUNNING_PER_REFRESHING = 20

_refreshing = Lock()


class DriftError(Exception):
    """Something frozen has changed, so further runs would not be comparable with those before."""


def work(experiment: Experiment, stop: Event, seconds: float | None = None) -> bool:
    """Whether the experiment is over. After `seconds` the lane hands its cell on, and returns."""
    # SciPy loads here, and not later while it would slow a run that is being timed.
    import runs.experiments.analysis  # noqa: F401

    ends = None if seconds is None else time.monotonic() + seconds
    refresh_at, found = 0.0, None
    with claims.holding(experiment) as holder:
        while not stop.is_set() and (ends is None or time.monotonic() < ends):
            if time.monotonic() >= refresh_at:
                refresh_at = _refresh_figures(experiment)
            # Before the claim too, so that no run is made that could not be driven.
            if found is not claims.NoCell.WAIT:
                with _halting_on_error(experiment):
                    _refuse_drift(experiment)
            with _halting_on_error(experiment):
                found = claims.claim(experiment, holder)
                if isinstance(found, Cell):
                    carry(experiment, found, stop, ends)
            if found is claims.NoCell.OVER:
                settle(experiment)
                return True
            if found is claims.NoCell.WAIT:
                stop.wait(WAIT_SECONDS)
    return False


@contextmanager
def _halting_on_error(experiment: Experiment) -> Iterator[None]:
    try:
        yield
    except (DriftError, GraderError, SpecError) as error:
        claims.halt(experiment, Experiment.StopReason.ERROR, str(error))


def _refresh_figures(experiment: Experiment) -> float:
    """Returns when to do it next, which is later the longer it took."""
    with _refreshing:
        began = time.monotonic()
        bring_up_to_date(Experiment.objects.defer("design_text").get(pk=experiment.pk))
    now = time.monotonic()
    return now + max(REFRESH_SECONDS, (now - began) * RUNNING_PER_REFRESHING * experiment.concurrency)


def carry(experiment: Experiment, cell: Cell, stop: Event, ends: float | None = None) -> None:
    """Takes a claimed cell to its end, or hands it on."""
    run, rested = cell.run, False
    assert run is not None
    try:
        _refuse_drift(experiment)
        if run.closed or drive(run, stop=stop, seconds=None if ends is None else ends - time.monotonic()):
            return _conclude(experiment, cell, run)
        rested = not stop.is_set()
    except Superseded:
        pass
    # The lease is let go however the lane ends, so that nobody has to wait for it to run out.
    except BaseException:
        claims.hand_on(cell, interrupted=run.status == "running")
        raise
    return claims.hand_on(cell, interrupted=not rested and run.status == "running")


def _refuse_drift(experiment: Experiment) -> None:
    if change := next(drift(experiment.design, experiment.folder, load_operator()), None):
        raise DriftError(f"{change}. Put it back and resume, or start a new experiment.")


def _conclude(experiment: Experiment, cell: Cell, run: Run) -> None:
    if experiment.design.grader:
        _refuse_drift(experiment)
        cell.grade = grade_once(experiment, cell, run)
    entries = list(records(run.id))
    outcome = measure(run, entries, cell.grade, timed=not cell.interrupted)
    claims.finish(experiment, cell, outcome, entries[-1].hash)
