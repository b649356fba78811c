from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.kit.foreground import drive_in_foreground
from runs.kit.run_json import run_json_with_posts
from runs.kit.terminal import plain
from runs.meeting.comparison import VERDICTS
from runs.record.summary import FAILED_ENDS
from runs.replay.interventions import Intervention
from runs.replay.planning import (
    check_models,
    check_source,
    create_replay,
    plan_replay,
    why_not_replayable,
)
from runs.replay.report import Report, terms_sentence
from runs.replay.swaps import read_swaps
from runs.system.address import public_url


class Command(SwarmboardCommand):
    help = "Run a finished meeting or swarm again, reusing every turn whose member and input are the same."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN", help="a run's id or address")
        parser.add_argument(
            "--swap", action="append", default=[], metavar="NAME.FIELD=VALUE", help="such as bob.model=small"
        )
        parser.add_argument(
            "--mute", action="append", default=[], metavar="NAME", help="hand nobody this member's posts"
        )
        parser.add_argument(
            "--drop", metavar="POST", help="leave a post out, such as p4, and go on from there"
        )
        parser.add_argument("--rewrite", metavar="POST", help="put --text in a post's place, and go on")
        parser.add_argument("--text", help="the words for --rewrite")
        parser.add_argument("--from-round", type=int, metavar="N", help="keep the rounds before this one")
        parser.add_argument("--fresh", action="store_true", help="reuse no turn")
        parser.add_argument("--dry-run", action="store_true", help="count the calls and start nothing")
        parser.add_argument(
            "--trust", action="store_true", help="allow the commands and addresses that an imported run names"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        source = run_named(options["run"])
        if problem := why_not_replayable(source):
            raise BadInput(problem)
        changes, from_round = read_swaps(options["swap"], source.members), options["from_round"]
        intervention = Intervention(**{name: options[name] for name in ("mute", "drop", "rewrite", "text")})
        trusted = source.trusted or options["trust"]
        if not trusted and (changes or intervention or from_round or options["fresh"]):
            check_source(source)
            trusted = True
        plan = plan_replay(
            source,
            changes,
            from_round=from_round,
            fresh=options["fresh"],
            trusted=trusted,
            intervention=intervention,
        )
        self._print(f"{terms_sentence(plan.terms)} {plan.cost.sentence}")
        if options["dry_run"]:
            return self.print_json(plan.as_json()) if self.json else None
        check_models(plan)
        run = create_replay(plan)
        drive_in_foreground(self.console(), run)
        self._print_report(Report(run.replay))
        if self.json:
            self.print_json(run_json_with_posts(run))
        if run.spoiled or run.end_reason in FAILED_ENDS:
            raise CommandError(f"Run {run.id} failed.")
        return None

    def _print_report(self, report: Report) -> None:
        unaffected, equal, different = (len(report.comparison.ids(verdict)) for verdict in VERDICTS)
        self._print(f"\nTurns: {report.reused} reused, {report.ran} ran.")
        self._print(f"Posts: {unaffected} unaffected, {equal} affected but equal, {different} different.")
        self._print(f"{report.divergence_sentence} {report.outcome_change}", "bold")
        self._print(public_url() + report.replay.get_absolute_url(), "dim")

    def _print(self, text: str, style: str = "") -> None:
        self.console().print(plain(text, style), soft_wrap=True)
