from argparse import ArgumentParser
from typing import Any

from boards.reading import all_posts
from runs.kit.commands import SwarmboardCommand, run_named
from runs.kit.run_json import run_json_with_posts
from runs.kit.terminal import print_heading, print_outcome, print_post


class Command(SwarmboardCommand):
    help = "Show one run: its goal, its posts and its outcome."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN", help="a run's id or address")

    def handle(self, *args: Any, **options: Any) -> None:
        run = run_named(options["run"])
        if self.json:
            return self.print_json(run_json_with_posts(run))
        console = self.console()
        print_heading(console, run)
        for post in all_posts(run.id):
            print_post(console, post)
        return print_outcome(console, run)
