"""Waits for a database that is away or full."""

import logging
import time
from threading import Event

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)

DATABASE_FAILURES = (OperationalError, InterfaceError)
OUTAGE_SECONDS = 600
"""How long calls are kept in flight, and replies in memory, while nothing can be stored."""
RETRY_SECONDS = 0.5


class Outage:
    def __init__(self, stop: Event) -> None:
        self._stop = stop
        self._began: float | None = None

    def sit_out(self, error: Exception) -> None:
        """Returns when it is time to try again, and otherwise raises the error."""
        if self._began is None:
            logger.warning("Waiting for the database: %s", error)
            self._began = time.monotonic()
        if connection.in_atomic_block or time.monotonic() - self._began > OUTAGE_SECONDS:
            raise error
        connection.close()
        if self._stop.wait(RETRY_SECONDS):
            raise error

    def end(self) -> None:
        self._began = None
