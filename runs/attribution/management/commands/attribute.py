from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from boards.text import quoted
from runs.attribution.launching import propose_here, start_here
from runs.attribution.planning import SAMPLES_OF_A_RUN, SAMPLES_OF_EACH_RUN
from runs.experiments.management.base import show_report
from runs.experiments.management.launching import see_through
from runs.kit.commands import BadInput, SwarmboardCommand
from runs.kit.terminal import stderr_console


class Command(SwarmboardCommand):
    help = "Measure which member, or which post, decided a run or moves an experiment's accuracy."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("subject", metavar="RUN_OR_EXPERIMENT", help="its id or address")
        usual = f"default: {SAMPLES_OF_A_RUN}, or {SAMPLES_OF_EACH_RUN} for each run of an experiment"
        parser.add_argument("--samples", type=int, metavar="N", help=f"reruns of each condition; {usual}")
        parser.add_argument("--posts", action="store_true", help="narrow the finding to single posts")
        parser.add_argument(
            "--filter",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="which of an experiment's runs, such as show=unanimous_wrong",
        )
        parser.add_argument("--budget", metavar="TOTAL", help="tokens or dollars, such as 2m or '$5'")
        parser.add_argument("--dry-run", action="store_true", help="show the cost; start nothing")
        parser.add_argument(
            "--trust", action="store_true", help="allow the commands and addresses that an imported run names"
        )

    def handle(self, *args: Any, subject: str, **options: Any) -> None:
        asked = {name: options[name] for name in ("samples", "posts", "trust")}
        proposal = propose_here(subject, filter=_read_filter(options["filter"]), **asked)
        self.console().print(proposal.sentence, soft_wrap=True)
        if options["dry_run"]:
            return self.print_json(proposal.as_json()) if self.json else None

        experiment = start_here(proposal, options["budget"])
        again = f"To carry on: swarmboard experiment --resume {experiment.id}"
        progress = stderr_console()
        if not see_through(experiment, progress):
            progress.print(again)
            raise SystemExit(130)
        show_report(self, experiment)
        if experiment.error:
            raise CommandError(f"{experiment.error}\n{again}")
        if experiment.stop_reason:
            progress.print(f"{experiment.get_stop_reason_display()} {again}", style="yellow")
        return None


def _read_filter(typed: list[str]) -> dict[str, Any]:
    narrowing: dict[str, Any] = {}
    for pair in typed:
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadInput(f"--filter: {quoted(pair)} is not NAME=VALUE, as in show=unanimous_wrong.")
        narrowing[name] = [*narrowing.get(name, ()), value] if name == "arm" else value
    return narrowing
