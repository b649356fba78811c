from argparse import ArgumentParser
from typing import Any

from runs.experiments.models import Experiment
from runs.importers.rescoring import CHOICES, NotRescorable, done_in_words, rescore, rescore_all
from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.models import Run
from runs.record.scoring import IMPORTED


class Command(SwarmboardCommand):
    help = "Read the votes of an imported run or experiment again, with another extractor."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="RUN_OR_EXPERIMENT")
        parser.add_argument(
            "--extractor",
            required=True,
            choices=CHOICES,
            metavar="NAME",
            help=f"one of {', '.join(CHOICES)}, which puts back the votes of the import",
        )
        parser.add_argument(
            "--whole-file", action="store_true", help="for a run, also those that were imported with it"
        )

    def handle(self, *args: Any, id: str, extractor: str, whole_file: bool, **options: Any) -> None:
        try:
            runs = _rescored(id, extractor, whole_file=whole_file)
        except NotRescorable as error:
            raise BadInput(str(error)) from None
        experiments = Experiment.objects.filter(cells__run=runs[0]).values_list("pk", flat=True).distinct()
        if self.json:
            ids = [run.id for run in runs]
            self.print_json({"extractor": extractor, "runs": ids, "experiments": list(experiments)})
        right, wrong = (sum(run.correct is verdict for run in runs) for verdict in (True, False))
        console = self.console()
        console.print(f"{done_in_words(len(runs), extractor)}: {right:,} right, {wrong:,} wrong.")
        for experiment in experiments:
            console.print(f"  swarmboard report {experiment}", style="dim")


def _rescored(id: str, extractor: str, *, whole_file: bool) -> list[Run]:
    experiment_id = id.rpartition("/experiments/")[2].partition("/")[0]
    if not (experiment_id.isascii() and Experiment.objects.filter(pk=experiment_id).exists()):
        return rescore(run_named(id), extractor, None, whole_file=whole_file)
    runs = list(
        Run.objects.filter(cells__experiment=experiment_id, mode=IMPORTED).order_by("cells__position")
    )
    if not runs:
        raise NotRescorable(
            "This experiment's votes were cast on boards, not extracted, so it cannot be rescored."
        )
    return rescore_all(runs, extractor, None, asked_of=runs[0])
