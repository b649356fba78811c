import os
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from boards.text import counted
from runs.importers.names import LABELS
from runs.kit.commands import BadInput, SwarmboardCommand, add_project_argument, project_named
from runs.kit.terminal import one_line
from runs.system.address import public_url

if TYPE_CHECKING:
    from runs.importers import importing


class Command(SwarmboardCommand):
    help = "Import other tools' logs, or our own exports, from files, folders and ZIP archives."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH")
        parser.add_argument("--format", choices=LABELS, help="default: detected for each file")
        add_project_argument(parser)

    def handle(self, *args: Any, paths: list[str], format: str | None, project: str, **options: Any) -> None:
        from runs.importers.importing import Import

        if missing := next((path for path in paths if not os.path.lexists(path)), None):
            raise BadInput(f"{missing}: there is no such file or folder.")
        with _progress_bar() as watcher:
            importer = Import(project_named(project, create=True), format=format, watcher=watcher)
            result = importer.of((Path(path), path) for path in paths)
        if self.json:
            self.print_json(result)
        if not result["files"]:
            reasons = (f"{each['path']}: {each['reason']}." for each in result["skipped"])
            raise BadInput("\n".join([*reasons, "Nothing was imported."]))
        _print(self.console(), result)


@contextmanager
def _progress_bar() -> Iterator[Callable[["importing.Progress"], None]]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def show(progress: "importing.Progress") -> None:
            step = f"{progress.stored:,} of {progress.to_store:,}" if progress.to_store else "reading"
            label = (
                f"{progress.files_done + 1}/{progress.files} {one_line(progress.path[-40:]).plain}: {step}"
            )
            share = progress.stored / (progress.to_store or 1)
            bar.update(task, description=label, total=progress.files, completed=progress.files_done + share)

        yield show


def _print(console: Console, result: dict[str, Any]) -> None:
    for file in result["files"]:
        runs = len(file["runs"])
        counts = f"{counted(runs, 'run')}, {counted(file['posts'], 'post')}"
        line = f"{file['path']}: {LABELS[file['format']]}, {counts}{'' if file['new'] else ' (already here)'}"
        console.print(one_line(line), soft_wrap=True)
        places = (
            [f"experiments/{file['experiment']}"]
            if file["experiment"]
            else [f"runs/{r}" for r in file["runs"][:5]]
        )
        for place in places:
            console.print(f"  {public_url()}/{place}/", style="dim", soft_wrap=True)
        for note in file["notes"]:
            console.print("  ", one_line(f"Note: {note}.", "yellow"), sep="", soft_wrap=True)
    for each in result["skipped"]:
        console.print(one_line(f"Skipped {each['path']}: {each['reason']}.", "yellow"), soft_wrap=True)
    new = sum(file["added"] for file in result["files"])
    console.print(f"Imported {counted(new, 'new run')}; skipped {len(result['skipped']):,}.", style="bold")
