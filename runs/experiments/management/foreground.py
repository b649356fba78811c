"""Works on an experiment in this process, or watches workers do so, under a progress line."""

from importlib import import_module
from threading import Event, Timer

from rich.console import Console

from runs.engine.outages import DATABASE_FAILURES, Outage
from runs.experiments.management.progress import ProgressLine
from runs.experiments.models import Experiment
from runs.experiments.workers import work
from runs.system.signals import stop_on_signals

WATCH_SECONDS = 0.25


def run_in_foreground(experiment: Experiment, console: Console, *, only_watch: bool) -> bool:
    """Returns whether it ran to an end, and was not interrupted."""
    with stop_on_signals() as stop, ProgressLine(experiment, console) as progress:
        if only_watch:
            _watch(experiment, stop, progress)
        else:
            # The report needs SciPy, which can load while the first calls are in flight.
            Timer(WATCH_SECONDS, import_module, ["scipy.special"]).start()
            work(experiment, stop, progress.show_work)
    experiment.refresh_from_db()
    return not (stop.is_set() and experiment.running)


def _watch(experiment: Experiment, stop: Event, progress: ProgressLine) -> None:
    state, outage = experiment, Outage(stop)
    while state.running and not stop.wait(WATCH_SECONDS):
        try:
            state = Experiment.objects.defer("design_text", "figures_text").get(pk=experiment.pk)
        except DATABASE_FAILURES as error:
            outage.sit_out(error)
        else:
            outage.end()
            progress.show(state)
