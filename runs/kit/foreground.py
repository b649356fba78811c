"""Drives a run in the foreground, for the commands that start one."""

import time
from threading import Event

from django.db import transaction
from rich.console import Console

from boards.chain import Record
from boards.reading import records
from boards.writer import Superseded
from runs.audit.trail import audit
from runs.engine.driving import drive
from runs.engine.lifecycle import close_run
from runs.kit.commands import SwarmboardCommand
from runs.kit.terminal import print_heading, print_outcome, print_record
from runs.models import Run
from runs.system.signals import stop_on_signals

FOLLOW_SECONDS = 0.5


def drive_in_foreground(command: SwarmboardCommand, run: Run) -> None:
    """Prints posts as they come. Ctrl-C closes the run as its owner."""
    console = command.console()
    with stop_on_signals(hangup=True) as stop:
        print_heading(console, run)
        _see_through(run, _Printer(console), stop)
    run.refresh_from_db()
    run.board.refresh_from_db()
    print_outcome(console, run)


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
                audit("run_closed", None, run=run)
        else:
            try:
                drive(run, watcher=show, stop=stop, only_if_free=True)
            except Superseded:
                time.sleep(FOLLOW_SECONDS)
                run.refresh_from_db()
        for record in records(run.id, after=show.seq):
            show(record)
