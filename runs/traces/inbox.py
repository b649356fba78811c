"""Keeps each request before it is acknowledged, and settles what is waiting on a thread of its own."""

import logging
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from math import inf
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from django.db import connection, transaction

from runs.traces.models import Parcel

if TYPE_CHECKING:
    from runs.traces.reading.spans import Span
    from runs.traces.settling import Settler

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
"""How often a process looks for parcels that another has left, or that it left before a restart."""
REST_FACTOR = 4
"""A small pass is followed by a rest this many times as long, so that a stream of requests shares passes."""
LONGEST_REST_SECONDS = 0.25
SMALL_PASS_SPANS = 400
FIRST_LOOK_SECONDS = 0.04
MOST_WAITING_BYTES = 256 * 2**20
MOST_DECODED = 5000
LARGEST_GROUP = 100


class Overloaded(Exception):
    """So much of the project's is waiting that the sender should try again later."""


@dataclass(slots=True)
class _Request:
    parcel: Parcel
    kept: Future[None] = field(default_factory=Future)


class Inbox:
    def __init__(self) -> None:
        self._settlers: dict[int, Settler] = {}
        self._due: dict[int, float] = {}
        self._requests: deque[_Request] = deque()
        self._committing, self._guard = Lock(), Lock()
        self._stirred = Event()
        self._thread: Thread | None = None

    def keep(self, project_id: int, body: bytes, spans: "list[Span]") -> None:
        """Returns once the request is durable. Requests that arrive together share one commit."""
        settler = self._settler(project_id)
        if settler.waiting_bytes > MOST_WAITING_BYTES:
            raise Overloaded
        request = _Request(Parcel(project_id=project_id, body=body))
        self._requests.append(request)
        while not request.kept.done():
            with self._committing:
                if not request.kept.done():
                    self._commit()
        request.kept.result()
        if len(settler.decoded) * len(spans) < MOST_DECODED:
            settler.decoded[request.parcel.pk] = spans
        self._look_by(project_id, request.parcel.received + FIRST_LOOK_SECONDS)

    def start(self) -> None:
        """Begins settling in the background, unless it has begun."""
        with self._guard:
            if self._thread is None:
                self._thread = Thread(target=self._keep_settling, name="spans", daemon=True)
                self._thread.start()

    def _commit(self) -> None:
        group = [self._requests.popleft() for _ in range(min(len(self._requests), LARGEST_GROUP))]
        try:
            with transaction.atomic():
                for request in group:
                    request.parcel.received = time.time()
                Parcel.objects.bulk_create([request.parcel for request in group])
        except Exception as error:
            for request in group:
                request.kept.set_exception(error)
        else:
            for request in group:
                request.kept.set_result(None)

    def _settler(self, project_id: int) -> "Settler":
        if project_id not in self._settlers:
            # Imported late so that a server which gets no spans starts without protobuf.
            from runs.traces.settling import Settler

            self._settlers.setdefault(project_id, Settler(project_id))
        return self._settlers[project_id]

    def _look_by(self, project_id: int, moment: float) -> None:
        with self._guard:
            if moment < self._due.get(project_id, inf):
                self._due[project_id] = moment
                self._stirred.set()

    def _keep_settling(self) -> None:
        next_poll = 0.0
        while True:
            self._stirred.clear()
            if time.monotonic() >= next_poll:
                next_poll = time.monotonic() + POLL_SECONDS
                self._poll()
            with self._guard:
                now = time.time()
                due = [project for project, moment in self._due.items() if moment <= now]
                for project in due:
                    del self._due[project]
                soonest = min(self._due.values(), default=inf)
            for project in due:
                self._settle(project)
            if not due:
                self._stirred.wait(min(soonest - now, POLL_SECONDS))

    def _poll(self) -> None:
        try:
            for project in Parcel.objects.values_list("project", flat=True).distinct():
                if project not in self._due:
                    self._look_by(project, time.time())
        except Exception as error:
            logger.warning("Could not look for waiting spans: %s", error)
            connection.close()

    def _settle(self, project_id: int) -> None:
        began = time.time()
        try:
            settler = self._settler(project_id)
            next_look = settler.settle(began)
            was_small = next_look > began and settler.last_recorded < SMALL_PASS_SPANS
        except Exception:
            logger.exception("Some spans could not be recorded. They are kept, and will be tried again")
            connection.close()
            next_look, was_small = time.time() + POLL_SECONDS, False
        self._look_by(project_id, next_look)
        if was_small:
            time.sleep(min(REST_FACTOR * (time.time() - began), LONGEST_REST_SECONDS))


inbox = Inbox()
