from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from runs.experiments.management.base import run_or_experiment_named
from runs.export.destination import export_to, ready_folder
from runs.kit.commands import SwarmboardCommand
from runs.kit.terminal import harmless


class Command(SwarmboardCommand):
    help = "Write a run's or an experiment's record to a folder that anyone can verify."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("target", metavar="RUN_OR_EXPERIMENT", help="its id or its page's address")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, target: str, out: Path, **options: Any) -> None:
        subject = run_or_experiment_named(target)
        ready_folder(out, subject)
        head = export_to(subject, out)
        if self.json:
            self.print_json({"id": subject.id, "out": str(out), "head": head.as_json()})
        else:
            self.say(harmless(f"Exported to {out}\nHead: {head.hash}"))
