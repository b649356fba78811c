from contextlib import suppress

from boards.text import quoted
from runs.experiments.models import Experiment
from runs.experiments.special import reporter_of
from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.models import Run


def experiment_named(identifier: str) -> Experiment:
    """By its id, or by the address of its page."""
    wanted = identifier.rpartition("/experiments/")[2].partition("/")[0]
    if wanted.isascii() and (experiment := Experiment.objects.filter(pk=wanted).first()):
        return experiment
    newest = "; ".join(
        f"{key} ({name})" for key, name in Experiment.objects.filter(subject="").values_list("id", "name")[:5]
    )
    raise BadInput(f"There is no experiment {quoted(identifier)}. The newest are: {newest or 'none yet'}.")


def show_report(command: SwarmboardCommand, experiment: Experiment) -> None:
    from runs.experiments.reports import report
    from runs.experiments.terminal import print_report

    if command.json:
        command.print_json(report(experiment))
    elif reporter := reporter_of(experiment):
        reporter.print(command.console(), report(experiment))
    else:
        print_report(command.console(), report(experiment))


def run_or_experiment_named(target: str) -> Run | Experiment:
    for find in (run_named, experiment_named):
        with suppress(BadInput):
            return find(target)
    raise BadInput(f"There is no run or experiment {quoted(target)}. `swarmboard list` shows the runs' ids.")
