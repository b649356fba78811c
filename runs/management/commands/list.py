from argparse import ArgumentParser
from typing import Any

from rich.table import Column, Table

from runs.kit.commands import BadInput, SwarmboardCommand, add_project_argument, project_named
from runs.kit.run_json import run_line_json
from runs.kit.terminal import one_line
from runs.models import Run, Status
from runs.record.counting import load_spellings
from runs.record.results import spelled

TABLE_ROWS = 50


class Command(SwarmboardCommand):
    help = "List a project's runs, newest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--status", choices=Status.values)
        parser.add_argument("--limit", type=int, metavar="N", help=f"default: {TABLE_ROWS}; with --json, all")
        add_project_argument(parser)

    def handle(self, *args: Any, project: str, status: str | None, limit: int | None, **options: Any) -> None:
        if limit is not None and not 0 < limit < 2**31:
            raise BadInput("--limit: give a number above zero.")
        runs = (
            project_named(project)
            .runs.filter(is_sample=False)
            .select_related("board")
            .order_by("-created_at")
        )
        runs = runs.filter(status=status) if status else runs
        if self.json:
            self.print_json([run_line_json(run) for run in runs[:limit]])
        elif shown := list(runs[: limit or TABLE_ROWS]):
            self.console().print(_table(shown, runs.count()))
        else:
            self.say("No runs here yet. Start one with `swarmboard run SPEC`, or see `swarmboard demo`.")


def _table(runs: list[Run], total: int) -> Table:
    counts = (Column(name, justify="right") for name in ("Posts", "Tokens"))
    caption = f"{len(runs)} of {total} runs; --limit shows more." if total > len(runs) else None
    table = Table(Column("Run", min_width=12), "Name", "Mode", "Outcome", *counts, box=None, caption=caption)
    load_spellings(runs)
    for run in runs:
        name = run.name + " (simulated)" * run.simulated
        counted = (f"{run.board.post_count:,}", f"{run.tokens:,}")
        table.add_row(run.id, one_line(name), run.mode, one_line(_outcome(run)), *counted)
    return table


def _outcome(run: Run) -> str:
    if run.closed and run.spoiled:
        return "spoiled"
    answer = f": {spelled(run, run.answer)}" if run.answer else ""
    return f"{run.end_reason or run.status}{answer}" + {True: " ✓", False: " ✗", None: ""}[run.correct]
