import logging
import os
import signal
import time
from argparse import SUPPRESS, ArgumentParser
from threading import Thread
from typing import Any

from runs.engine.queued_runs import keep_scheduling
from runs.engine.scheduler import MOST_OPEN
from runs.kit.commands import BadInput, SwarmboardCommand
from runs.tasks import keep_sweeping, stopping

QUIET_SECONDS = 30
TASKS_AT_ONCE = 8
"""Imports and statistics are tasks, each with a thread. Runs need none."""


class WithoutRepeats(logging.Filter):
    """While the database is away the queue logs a traceback on every poll, ten times a second."""

    def __init__(self) -> None:
        super().__init__()
        self.quiet_until = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) != "worker_poll_failed":
            return True
        if is_news := time.monotonic() >= self.quiet_until:
            self.quiet_until = time.monotonic() + QUIET_SECONDS
        return is_news


class Command(SwarmboardCommand):
    help = "Start one more worker, which drives queued runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency", type=int, default=MOST_OPEN, help=f"runs at once (default: {MOST_OPEN})"
        )
        parser.add_argument("--follow-parent", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, concurrency: int, follow_parent: bool, **options: Any) -> None:
        from django_ox.worker import Worker

        if concurrency < 1:
            raise BadInput("--concurrency: give a whole number above zero.")
        logging.getLogger("django_ox").addFilter(WithoutRepeats())
        parent = os.getppid() if follow_parent else None
        worker = Worker(concurrency=TASKS_AT_ONCE, poll_interval=0.1, parent_pid=parent)

        def stop(*signal_details: object) -> None:
            stopping.set()
            worker.request_stop()

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        Thread(target=keep_sweeping, name="sweep", daemon=True).start()
        scheduler = Thread(target=keep_scheduling, args=(stopping, concurrency), name="scheduler")
        scheduler.start()
        try:
            worker.run()
        finally:
            stopping.set()
            scheduler.join()
