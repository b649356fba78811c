from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from runs.experiments.audit import audit
from runs.experiments.management.base import experiment_named
from runs.experiments.terminal import print_audit
from runs.kit.commands import SwarmboardCommand


class Command(SwarmboardCommand):
    help = "Check every run of an experiment: its chain, its evidence, its controls and its policy."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("experiment", metavar="EXPERIMENT", help="its id or its page's address")

    def handle(self, *args: Any, experiment: str, **options: Any) -> None:
        found = audit(experiment_named(experiment))
        print_audit(self.console(), found)
        if self.json:
            self.print_json(found.as_json())
        if not found.ok:
            raise CommandError(f"Experiment {found.experiment.id} did not pass its audit.")
