"""Starts a run and drives it in the foreground, for the commands and the Python API."""

import time
from threading import Event

from django.db import transaction
from rich.console import Console

from boards.chain import Record
from boards.reading import records
from boards.writer import Superseded
from runs.audit.trail import add_to_trail
from runs.engine.driving import drive
from runs.engine.lifecycle import close_run, create_run, external_tokens
from runs.kit.commands import project_named
from runs.kit.terminal import plain, print_heading, print_outcome, print_record
from runs.members.readiness import check_ready
from runs.models import Run
from runs.spec.run import RunSpec
from runs.spec.trust import check_trust
from runs.system.signals import stop_on_signals

FOLLOW_SECONDS = 0.5


def start_run(spec: RunSpec, project: str, console: Console, source: str | None = None) -> Run:
    """Checks and stores a run that was written on this machine, and shows its external members' tokens."""
    check_trust(spec, trusted=True, source=source)
    check_ready(spec, source)
    run = create_run(spec, project_named(project, create=True), trusted=True)
    for member, token in external_tokens(run).items():
        console.print(plain(f"Token for {member}: {token}"), soft_wrap=True)
    return run


def drive_in_foreground(console: Console, run: Run) -> bool:
    """Prints posts as they come. Returns whether Ctrl-C was pressed, which closes the run as its owner."""
    with stop_on_signals(hangup=True) as stop:
        print_heading(console, run)
        _see_through(run, _Printer(console), stop)
    run.refresh_from_db()
    run.board.refresh_from_db()
    print_outcome(console, run)
    return stop.is_set()


class _Printer:
    """Each driver shows the record from its start, and this prints each entry once."""

    def __init__(self, console: Console) -> None:
        self.console, self.seq = console, 0

    def __call__(self, record: Record) -> None:
        if record.seq > self.seq:
            self.seq = record.seq
            print_record(self.console, record)


def _see_through(run: Run, show: _Printer, stop: Event) -> None:
    """If a worker took over while this process was suspended, it follows along, ready to take over again."""
    while not run.closed:
        if stop.is_set():
            with transaction.atomic():
                close_run(run)
                add_to_trail("run_closed", None, run=run)
        else:
            try:
                drive(run, watcher=show, stop=stop, only_if_free=True)
            except Superseded:
                time.sleep(FOLLOW_SECONDS)
                run.refresh_from_db()
        for record in records(run.id, after=show.seq):
            show(record)
