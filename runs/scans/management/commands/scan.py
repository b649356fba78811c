from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from rich.console import Console

from runs.kit.commands import BadInput, SwarmboardCommand
from runs.kit.terminal import one_line
from runs.scans import lifecycle
from runs.scans.foreground import plan_here, scan_named, see_through
from runs.scans.models import Scan
from runs.scans.reports import headline, report
from runs.scans.spec import read_budget
from runs.scans.wording import agreement_sentence, preview_sentence
from runs.spec.files import read_toml


class Command(SwarmboardCommand):
    help = "Label many runs or posts, by a pattern or by a question put to a model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("spec", type=Path, nargs="?", metavar="SPEC", help="a TOML file")
        parser.add_argument("--dry-run", action="store_true", help="show the calls and cost; start nothing")
        parser.add_argument("--resume", metavar="ID", help="carry on with a scan, and try its failures again")
        parser.add_argument("--budget", metavar="TOTAL", help="tokens, such as 2m, or money, such as '$5'")
        parser.add_argument("--project", metavar="SLUG", help="default: the experiment's, or default")

    def handle(self, *args: Any, spec: Path | None, resume: str | None, **options: Any) -> None:
        if resume and not spec and not options["dry_run"]:
            scan = scan_named(resume)
            lifecycle.resume(scan, read_budget(options["budget"]), by=None, queued=False)
            return self._run(scan)
        if resume or not spec:
            raise BadInput("Give a spec file, or else --resume ID with no --dry-run.")
        budget = {"budget": options["budget"]} if options["budget"] else {}
        plan = plan_here(read_toml(spec) | budget, options["project"], str(spec))
        if not options["dry_run"]:
            return self._run(lifecycle.create_scan(plan, by=None, queued=False))
        shown = lifecycle.preview(plan)
        return self.print_json(shown) if self.json else self.say(preview_sentence(shown))

    def _run(self, scan: Scan) -> None:
        progress = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        again = f"To carry on: swarmboard scan --resume {scan.pk}"
        if not see_through(scan, progress):
            progress.print(f"Stopped. {again}")
            raise SystemExit(130)
        found = report(scan)
        self._show(found)
        if scan.error:
            raise CommandError(f"{scan.error}\n{again}")
        if scan.stop_reason:
            more = " --budget TOTAL" if scan.stop_reason == Scan.StopReason.BUDGET else ""
            progress.print(f"{scan.get_stop_reason_display()} {again}{more}")
        elif found["failed"] == scan.size:
            raise CommandError(f"Every result failed. The scan's page says why. {again}")

    def _show(self, found: dict[str, Any]) -> None:
        if self.json:
            return self.print_json(found)
        checked = [agreement_sentence(found["agreement"])] if found["agreement"]["of"] else []
        for line in (headline(found), *checked, *found["notes"], found["url"]):
            self.console().print(one_line(line), soft_wrap=True)
        return None
