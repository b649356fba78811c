from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from rich.console import Console

from runs.experiments import lifecycle, tasks
from runs.experiments.design import Design
from runs.experiments.freezing import Plan, load_plan
from runs.experiments.management.base import experiment_named, show_report
from runs.experiments.management.foreground import run_in_foreground
from runs.experiments.models import Experiment
from runs.experiments.preview import preview, warnings
from runs.experiments.spec import MOST_AT_ONCE
from runs.experiments.terminal import print_preview
from runs.kit.commands import BadInput, SwarmboardCommand, add_project_argument, project_named
from runs.kit.terminal import one_line
from runs.members.readiness import check_ready
from runs.record.summary import FAILED_ENDS
from runs.spec.errors import SpecError
from runs.spec.until import parse_count
from runs.system.address import public_url


class Command(SwarmboardCommand):
    help = "Run every arm of a design on every task, then print the report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("spec", type=Path, nargs="?", metavar="SPEC", help="a TOML file")
        parser.add_argument("--dry-run", action="store_true", help="show the runs and calls; start nothing")
        parser.add_argument("--resume", metavar="ID", help="carry on with a stopped or killed experiment")
        parser.add_argument(
            "--queue", action="store_true", help="let workers run it; this process only watches"
        )
        parser.add_argument("--budget", metavar="TOKENS", help="the total, such as 2m")
        parser.add_argument("--concurrency", metavar="N", help="runs at once, over all workers")
        parser.add_argument("--endpoint-limit", metavar="N", help="runs at once on one model server")
        add_project_argument(parser)

    def handle(self, *args: Any, spec: Path | None, resume: str | None, **options: Any) -> None:
        settings = _settings(options)
        if resume and options["dry_run"]:
            raise BadInput(
                "--dry-run is for a new experiment. `swarmboard report ID` shows how far one has got."
            )
        if resume:
            experiment = experiment_named(resume)
            if not (options["queue"] or experiment.imported or experiment.status == "finished"):
                _check_models(experiment.design)
            return self._run(self._resumed(experiment, spec, settings), queue=options["queue"])
        if spec is None:
            raise BadInput("Give a spec file, or --resume ID.")
        plan = replace(load_plan(spec), **settings)  # type: ignore[arg-type]
        try:
            if options["dry_run"]:
                return self._preview(plan)
            if not options["queue"]:
                _check_models(plan.design)
            experiment = lifecycle.create_experiment(
                plan, project_named(options["project"], create=True), trusted=True
            )
        except SpecError as error:
            raise SpecError(error.problems, error.source or str(spec)) from None
        return self._run(experiment, queue=options["queue"])

    def _preview(self, plan: Plan) -> None:
        shown = preview(plan, trusted=True)
        return self.print_json(shown) if self.json else print_preview(self.console(), shown)

    def _resumed(self, experiment: Experiment, spec: Path | None, settings: dict[str, int]) -> Experiment:
        if spec and lifecycle.approved_design(load_plan(spec), trusted=True).digest != experiment.design_hash:
            raise BadInput(
                f"{spec} no longer gives this experiment's design. Leave it out to resume as frozen."
            )
        try:
            lifecycle.resume(experiment, by=None, **settings)
        except lifecycle.CannotResume as error:
            raise BadInput(f"Experiment {experiment.id} cannot be resumed. {error}") from None
        return experiment

    def _run(self, experiment: Experiment, *, queue: bool) -> None:
        console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        again = f"swarmboard experiment --resume {experiment.id}"
        if experiment.running:
            console.print(f"Experiment {experiment.id}: {public_url()}{experiment.get_absolute_url()}")
            for warning in warnings(experiment.design, experiment.budget):
                console.print(warning, style="yellow")
            if queue:
                tasks.enqueue(experiment)
                console.print(
                    "Queued for `swarmboard serve` or `swarmboard worker`. Ctrl-C only stops watching."
                )
            if not run_in_foreground(experiment, console, only_watch=queue):
                if not queue:
                    lifecycle.stop(experiment)
                    console.print(f"Stopped after {experiment.finished:,} runs. To carry on: {again}")
                raise SystemExit(130)
        show_report(self, experiment)
        if experiment.stop_reason == Experiment.StopReason.ERROR:
            raise CommandError(f"{experiment.error}\nTo carry on: {again}")
        if experiment.stop_reason:
            more = " --budget TOKENS" if experiment.stop_reason == Experiment.StopReason.BUDGET else ""
            console.print(
                one_line(f"{experiment.get_stop_reason_display()} To carry on: {again}{more}", "yellow")
            )
        elif not experiment.cells.exclude(run__end_reason__in=FAILED_ENDS).exists():
            raise CommandError("Every run failed.")


def _check_models(design: Design) -> None:
    """A missing key would otherwise fail the first runs, and those stay in the results."""
    for spec in design.arm_specs():
        check_ready(spec)


def _settings(options: dict[str, Any]) -> dict[str, int]:
    settings = {}
    for name in ("budget", "concurrency", "endpoint_limit"):
        if options[name] is not None:
            try:
                settings[name] = parse_count(options[name])
            except ValueError as error:
                raise BadInput(f"--{name.replace('_', '-')}: {error}") from None
            if name != "budget" and settings[name] > MOST_AT_ONCE:
                raise BadInput(f"--{name.replace('_', '-')}: the most is {MOST_AT_ONCE}.")
    return settings
