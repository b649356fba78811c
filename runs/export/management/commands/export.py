from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from boards.text import quoted
from runs.experiments.management.base import experiment_named
from runs.experiments.models import Experiment
from runs.export.destination import export_to, ready_folder
from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.kit.terminal import harmless
from runs.models import Run


class Command(SwarmboardCommand):
    help = "Write a run's or an experiment's record to a folder that anyone can verify."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("target", metavar="RUN_OR_EXPERIMENT", help="its id or its page's address")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, target: str, out: Path, **options: Any) -> None:
        subject = _named(target)
        ready_folder(out, subject)
        head = export_to(subject, out)
        if self.json:
            self.print_json({"id": subject.id, "out": str(out), "head": head.as_json()})
        else:
            self.say(harmless(f"Exported to {out}\nHead: {head.hash}"))


def _named(target: str) -> Run | Experiment:
    for find in (run_named, experiment_named):
        with suppress(BadInput):
            return find(target)
    raise BadInput(f"There is no run or experiment {quoted(target)}. `swarmboard list` shows the runs' ids.")
