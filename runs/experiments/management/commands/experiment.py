from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from runs.experiments.freezing import Plan, load_plan
from runs.experiments.management import launching
from runs.experiments.management.base import experiment_named, show_report
from runs.experiments.models import Experiment
from runs.experiments.preview import preview
from runs.experiments.terminal import print_preview
from runs.kit.commands import BadInput, SwarmboardCommand, add_project_argument
from runs.kit.terminal import one_line, stderr_console
from runs.record.summary import FAILED_ENDS
from runs.spec.errors import SpecError


class Command(SwarmboardCommand):
    help = "Run every arm of a design on every task, then print the report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("spec", type=Path, nargs="?", metavar="SPEC", help="a TOML file")
        parser.add_argument("--dry-run", action="store_true", help="show the runs and calls; start nothing")
        parser.add_argument(
            "--resume", metavar="ID", help="carry on with one that stopped, and redo its spoiled runs"
        )
        parser.add_argument(
            "--queue", action="store_true", help="let workers run it; this process only watches"
        )
        parser.add_argument("--budget", metavar="TOTAL", help="tokens or dollars, such as 2m or '$20'")
        parser.add_argument("--concurrency", metavar="N", help="runs at once, over all workers")
        parser.add_argument("--endpoint-limit", metavar="N", help="runs at once on one model server")
        add_project_argument(parser)

    def handle(self, *args: Any, spec: Path | None, resume: str | None, **options: Any) -> None:
        settings = launching.read_settings(options)
        if resume and options["dry_run"]:
            raise BadInput(
                "--dry-run is for a new experiment. `swarmboard report ID` shows how far one has got."
            )
        if resume:
            experiment = experiment_named(resume)
            launching.resume(experiment, load_plan(spec) if spec else None, settings, queue=options["queue"])
            return self._run(experiment, queue=options["queue"])
        if spec is None:
            raise BadInput("Give a spec file, or --resume ID.")
        plan = replace(load_plan(spec), **settings)
        try:
            if options["dry_run"]:
                return self._preview(plan)
            experiment = launching.start(plan, options["project"], queue=options["queue"])
        except SpecError as error:
            raise SpecError(error.problems, error.source or str(spec)) from None
        return self._run(experiment, queue=options["queue"])

    def _preview(self, plan: Plan) -> None:
        shown = preview(plan, trusted=True)
        return self.print_json(shown) if self.json else print_preview(self.console(), shown)

    def _run(self, experiment: Experiment, *, queue: bool) -> None:
        console = stderr_console()
        again = f"swarmboard experiment --resume {experiment.id}"
        if not launching.see_through(experiment, console, queue=queue):
            if not queue:
                console.print(f"Stopped after {experiment.finished:,} runs. To carry on: {again}")
            raise SystemExit(130)
        show_report(self, experiment)
        if experiment.stop_reason == Experiment.StopReason.ERROR:
            raise CommandError(f"{experiment.error}\nTo carry on: {again}")
        if experiment.stop_reason:
            more = " --budget TOTAL" if experiment.stop_reason == Experiment.StopReason.BUDGET else ""
            console.print(
                one_line(f"{experiment.get_stop_reason_display()} To carry on: {again}{more}", "yellow")
            )
        elif not experiment.cells.exclude(run__end_reason__in=FAILED_ENDS).exists():
            raise CommandError("Every run failed.")
