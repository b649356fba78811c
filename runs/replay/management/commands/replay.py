from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.kit.foreground import drive_in_foreground
from runs.kit.run_json import run_json_with_posts
from runs.kit.terminal import plain
from runs.meeting.comparison import VERDICTS
from runs.models import Run
from runs.record.summary import FAILED_ENDS
from runs.replay.models import terms_of
from runs.replay.planning import check_models, create_replay, plan_replay, spec_in, why_not_replayable
from runs.replay.report import Report, terms_sentence
from runs.replay.swaps import read_swaps
from runs.spec.errors import SpecError
from runs.spec.trust import check_trust
from runs.system.address import public_url


class Command(SwarmboardCommand):
    help = "Run a finished meeting or swarm again, reusing every turn whose member and input are the same."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN", help="a run's id or address")
        parser.add_argument(
            "--swap", action="append", default=[], metavar="NAME.FIELD=VALUE", help="such as bob.model=small"
        )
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
        trusted = source.trusted or options["trust"]
        if not trusted and (changes or from_round or options["fresh"]):
            self._check_source(source)
            trusted = True
        plan = plan_replay(source, changes, from_round=from_round, fresh=options["fresh"], trusted=trusted)
        self._print(f"{terms_sentence(plan.terms)} {plan.cost.sentence}")
        if options["dry_run"]:
            return self.print_json(plan.as_json()) if self.json else None
        check_models(plan)
        run = create_replay(plan)
        drive_in_foreground(self, run)
        self._print_report(Report(run.replay))
        if self.json:
            self.print_json(run_json_with_posts(run))
        if run.spoiled or run.end_reason in FAILED_ENDS:
            raise CommandError(f"Run {run.id} failed.")
        return None

    def _check_source(self, source: Run) -> None:
        """Typing a run's id does not vouch for a spec that came in a file from someone else."""
        try:
            terms = terms_of(source.id)
            for round in {1, *(each.before_round for each in terms.earlier)}:
                spec = spec_in(round, source.spec, terms)
                check_trust(
                    spec if spec.has_program_members else spec.model_copy(update={"folder": None}), False
                )
        except SpecError as error:
            advice = "This run was not started from this command line. Read its spec, and then add --trust."
            raise BadInput(f"{error}\n{advice}") from None

    def _print_report(self, report: Report) -> None:
        unaffected, equal, different = (len(report.comparison.ids(verdict)) for verdict in VERDICTS)
        self._print(f"\nTurns: {report.reused} reused, {report.ran} ran.")
        self._print(f"Posts: {unaffected} unaffected, {equal} affected but equal, {different} different.")
        self._print(f"{report.divergence_sentence} {report.outcome_change}", "bold")
        self._print(public_url() + report.replay.get_absolute_url(), "dim")

    def _print(self, text: str, style: str = "") -> None:
        self.console().print(plain(text, style), soft_wrap=True)
