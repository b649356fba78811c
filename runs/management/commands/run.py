from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from runs.export.destination import export_to, ready_folder
from runs.kit.commands import SwarmboardCommand, add_project_argument
from runs.kit.foreground import drive_in_foreground, start_run
from runs.kit.run_json import run_json_with_posts
from runs.kit.terminal import plain
from runs.record.summary import FAILED_ENDS
from runs.spec.files import load_spec

OVERRIDES = ("initiation_policy", "termination_policy", "policy_seed", "harness_mode", "until", "rounds")


class Command(SwarmboardCommand):
    help = "Run a spec file to its end, printing posts as they come. Flags override the spec."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("spec", type=Path, metavar="SPEC", help="a TOML file")
        parser.add_argument("--rounds", type=int, metavar="N")
        parser.add_argument("--until", action="append", metavar="CONDITION", help="such as 'after 10m'")
        parser.add_argument("--initiation-policy", metavar="all|random-single")
        parser.add_argument("--termination-policy", metavar="first|all-agents")
        parser.add_argument("--policy-seed", type=int, metavar="N")
        parser.add_argument("--harness-mode", metavar="NAME@VERSION")
        parser.add_argument("--out", type=Path, metavar="DIR", help="export the run to this folder")
        add_project_argument(parser)

    def handle(self, *args: Any, spec: Path, project: str, out: Path | None, **options: Any) -> None:
        loaded = load_spec(spec, {name: options[name] for name in OVERRIDES})
        if out:
            ready_folder(out)
        run = start_run(loaded, project, self.console(), str(spec))
        drive_in_foreground(self.console(), run)
        if out:
            export_to(run, out)
            self.console().print(plain(f"Exported to {out}", "dim"), soft_wrap=True)
        if self.json:
            self.print_json(run_json_with_posts(run))
        if run.spoiled or run.end_reason in FAILED_ENDS:
            raise CommandError(f"Run {run.id} failed.")
