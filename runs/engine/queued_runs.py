"""The runs that wait for a worker: those started on the web, and those whose driver has gone."""

import logging
import time
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from threading import Event
from typing import cast

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from boards.writer import Superseded
from runs.engine import leases
from runs.engine.run_work import RunWork
from runs.engine.scheduler import Scheduler
from runs.engine.servers import needs_of_run
from runs.engine.work import Room, Supply, Work
from runs.models import Run, Status
from runs.spec.modes import modes_that
from runs.system.hooks import hooked

logger = logging.getLogger(__name__)

MOST_WITH_PROGRAMS = 64
"""Waiting for a model costs next to nothing, but each of these runs may have several processes."""
SLICE_SECONDS = 30
"""How long a run keeps its place in a worker that is full."""


def waiting_runs() -> QuerySet[Run]:
    unfinished = Run.objects.filter(status__in=(Status.QUEUED, Status.RUNNING), queued_at__isnull=False)
    driven = unfinished.filter(mode__in=modes_that(lambda mode: mode.gives_turns))
    return driven.exclude(leases.is_held()).order_by("queued_at")


class QueuedRuns(Supply):
    key = "queued runs"

    def __init__(self) -> None:
        self._holder = leases.new_holder()
        self._passed_over: set[str] = set()
        """Runs with programs, for which there was no place."""

    def tend(self, ended: Sequence[Work], still_open: Collection[Work], room: Room) -> list[RunWork]:
        self.hand_back([work for work in ended if work.failure is None])
        for work in cast(Sequence[RunWork], ended):
            if work.failure and not isinstance(work.failure, Superseded):
                logger.error("Run %s is left for another driver", work.run.id, exc_info=work.failure)
        open_runs = cast(Collection[RunWork], still_open)
        with_programs = [work for work in open_runs if work.needs.runs_programs]
        if len(with_programs) < MOST_WITH_PROGRAMS:
            self._passed_over.clear()
        if room.places < 1:
            _rest_the_old(open_runs)
            return []
        if self._passed_over:
            _rest_the_old(with_programs)
        return self._take(room, MOST_WITH_PROGRAMS - len(with_programs))

    def hand_back(self, unfinished: Sequence[Work]) -> None:
        """They go to the back of the queue."""
        still_to_run = [work for work in cast(Sequence[RunWork], unfinished) if not work.run.closed]
        leases.release((work.lease for work in still_to_run), queued_at=Now())

    def _take(self, room: Room, places_for_programs: int) -> list[RunWork]:
        """A run that a person has started does not wait for its server to have room, as a cell does."""
        candidates = list(waiting_runs().exclude(pk__in=self._passed_over)[: room.places])
        taken: list[RunWork] = []
        if not candidates:
            return taken
        with transaction.atomic():
            # In one order, so that two workers cannot each hold a lock that the other wants.
            for run in sorted(candidates, key=lambda run: run.id):
                needs = needs_of_run(run)
                if needs.runs_programs and places_for_programs < 1:
                    self._passed_over.add(run.id)
                    continue
                with suppress(Superseded):
                    taken.append(RunWork(run, leases.take_over(run, self._holder, only_if_free=True), needs))
                    room.take(needs)
                    places_for_programs -= needs.runs_programs
        return taken


def keep_scheduling(stop: Event, most_open: int) -> None:
    """A worker's main loop. It steps the queued runs, and whatever features have queued."""
    while not stop.is_set():
        try:
            scheduler = Scheduler(most_open)
            scheduler.add(QueuedRuns())
            scheduler.run(stop, _queued_by_features)
        except Exception:
            logger.exception("The scheduler failed. Its runs will be resumed when their leases lapse")
            connection.close()
            stop.wait(leases.LEASE_SECONDS / 2)


def _queued_by_features(known: Container[object]) -> Iterator[Supply]:
    for find in hooked("queued_supplies"):
        yield from find(known)


def _rest_the_old(open_runs: Collection[RunWork]) -> None:
    for work in open_runs:
        if time.monotonic() - work.opened_at > SLICE_SECONDS:
            work.rest()
