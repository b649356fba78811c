from argparse import ArgumentParser
from typing import Any

from runs.experiments.management.base import experiment_named, show_report
from runs.kit.commands import SwarmboardCommand


class Command(SwarmboardCommand):
    help = "Print an experiment's arms, paired differences and verdict."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("experiment", metavar="EXPERIMENT", help="its id or its page's address")

    def handle(self, *args: Any, experiment: str, **options: Any) -> None:
        show_report(self, experiment_named(experiment))
