"""Works on an experiment in this process, or watches workers do so, under a progress bar."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event

from django.db import connection
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from runs.experiments.models import Experiment
from runs.experiments.workers import work
from runs.system.signals import stop_on_signals

REFRESH_SECONDS = 0.25


def run_in_foreground(experiment: Experiment, lanes: int, console: Console) -> bool:
    """Whether it ran to an end, and was not interrupted. With no lanes it only watches."""
    with stop_on_signals() as stop, ThreadPoolExecutor(max(1, lanes)) as pool:
        working = [pool.submit(_lane, experiment, stop) for _ in range(lanes)]
        try:
            _show_progress(experiment, working, stop, console)
        finally:
            interrupted = stop.is_set()
            stop.set()
    for lane in working:
        lane.result()
    experiment.refresh_from_db()
    return not (interrupted and experiment.running)


def _lane(experiment: Experiment, stop: Event) -> None:
    try:
        work(experiment, stop)
    except BaseException:
        stop.set()
        raise
    finally:
        connection.close()


def _show_progress(
    experiment: Experiment, working: list[Future[None]], stop: Event, console: Console
) -> None:
    row = Experiment.objects.values_list("status", "finished", "tokens").filter(pk=experiment.pk)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("runs · {task.description} ·"),
        TimeRemainingColumn(),
    )
    status, tenths = "running", 10 * experiment.finished // experiment.size
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=experiment.size, completed=experiment.finished)
        while status == "running" and not stop.is_set():
            if not working:
                stop.wait(REFRESH_SECONDS)
            elif not wait(working, REFRESH_SECONDS).not_done:
                working = []
            status, finished, tokens = row.get()
            progress.update(bar, completed=finished, description=f"{tokens:,} tokens")
            if not console.is_terminal and tenths < (tenths := 10 * finished // experiment.size):
                console.print(f"{finished:,} of {experiment.size:,} runs · {tokens:,} tokens")
