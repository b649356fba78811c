import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from boards.models import Board
from boards.verification import Verdict, saved_head_problem, verify_board
from runs.export.checking import verify_export
from runs.formats.files import BadFile
from runs.kit.commands import BadInput, SwarmboardCommand, run_named
from runs.kit.terminal import harmless
from runs.record.verification import verify_run


class Command(SwarmboardCommand):
    help = "Check that a record is whole: one run's, an export's, or everything's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "target",
            nargs="?",
            metavar="RUN|DIR",
            help="a run, or an export (folder or ZIP); default: every run",
        )
        parser.add_argument("--head", metavar="HASH", help="a head that you saved, to be found in the chain")

    def needs_database(self, options: dict[str, Any]) -> bool:
        return not _is_path(options["target"])

    def handle(self, *args: Any, target: str | None, head: str | None, **options: Any) -> None:
        if head is not None and (problem := saved_head_problem(head)):
            raise BadInput(problem)
        if target and _is_path(target):
            verdicts = {target: _verify_path(Path(target), head)}
        elif target:
            run = run_named(target)
            verdicts = {run.id: verify_run(run, head)}
        elif head:
            raise BadInput("--head belongs to one run. Name that run too.")
        else:
            verdicts = {board.id: _verify(board) for board in Board.objects.select_related("run")}
        self.report(verdicts, single=bool(target))

    def report(self, verdicts: dict[str, Verdict], *, single: bool) -> None:
        failed = sum(not verdict.ok for verdict in verdicts.values())
        if self.json:
            lines = [{"id": name, **verdict.as_json()} for name, verdict in verdicts.items()]
            self.print_json(lines[0] if single else {"ok": not failed, "runs": lines})
        else:
            for name, verdict in verdicts.items():
                if single or not verdict.ok:
                    self.say(harmless(f"{name}: {verdict.sentence()}"))
            if not single:
                self.say(f"{len(verdicts) - failed} of {len(verdicts)} runs verified.")
        if failed:
            raise CommandError("The record did not verify.")


def _is_path(target: str | None) -> bool:
    return bool(target and "://" not in target and (os.sep in target or os.path.lexists(target)))


def _verify_path(path: Path, head: str | None) -> Verdict:
    try:
        return verify_export(path, head)
    except BadFile as error:
        raise BadInput(f"{path}: {error}.") from None


def _verify(board: Board) -> Verdict:
    return verify_run(board.run) if hasattr(board, "run") else verify_board(board.id)
