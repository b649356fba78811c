"""Supplies a scheduler with an experiment's cells. Any number of processes may work on one experiment."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Sequence
from threading import Event
from typing import cast

from django.db import transaction
from django.db.models.functions import Now

from boards.reading import records
from boards.writer import Superseded
from runs.engine import leases
from runs.engine.outages import DATABASE_FAILURES
from runs.engine.scheduler import Scheduler
from runs.engine.work import Interruption, Room, Supply, Work
from runs.experiments import claims
from runs.experiments.cell_work import CellWork
from runs.experiments.drift import FrozenThings
from runs.experiments.finishing import Finisher, Result
from runs.experiments.lifecycle import settle
from runs.experiments.measuring import measure
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import bring_up_to_date
from runs.experiments.sharing import Pools
from runs.experiments.spending import Purse, paid_in
from runs.spec.errors import SpecError
from runs.system.hooks import hooked

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
"""How often it looks for what other processes have changed."""
ACTIVE_SECONDS = 2
REFRESH_SECONDS = 2
REFRESH_SECONDS_FOR_EACH_RUN = 0.005


def work(
    experiment: Experiment, stop: Event, on_progress: Callable[["CellSupply"], None] | None = None
) -> bool:
    """Works on the experiment in this thread. Returns whether it is over, as it is unless `stop` is set."""
    supply, scheduler = supply_for(experiment), Scheduler()
    supply.on_progress = on_progress
    scheduler.add(supply)
    scheduler.run(stop)
    if supply.exhausted:
        settle(experiment)
    return supply.exhausted


def supply_for(experiment: Experiment) -> "CellSupply":
    special = (make(experiment) for make in hooked("experiment_supply"))
    return next(filter(None, special), None) or CellSupply(experiment)


def halt_for(experiment: Experiment, error: Exception) -> None:
    if isinstance(error, Superseded):
        return
    message = str(error)
    if not isinstance(error, Interruption | SpecError):
        logger.error("Experiment %s failed", experiment.id, exc_info=error)
        message = f"Swarmboard failed. {type(error).__name__}: {error}"
    claims.halt(experiment, Experiment.StopReason.ERROR, message)


class CellSupply(Supply):
    claimer_class = claims.Claimer

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.key = experiment, experiment.id
        self.state = experiment
        """Its row, as it was last read."""
        self.claimed = claims.Claimed()
        """What came of the last claim."""
        self.on_progress: Callable[[CellSupply], None] | None = None
        self.on_over: Callable[[], None] | None = None
        """Is called in the transaction that finds nothing left to do."""
        self.refresh_figures: Callable[[], object] = self._refresh_if_read
        self._purse, self._frozen = Purse(experiment), FrozenThings(experiment)
        self._claimer, self._finisher = self.claimer_class(experiment, self._purse), Finisher(experiment)
        self._pools = Pools(experiment) if experiment.design.share_calls else None
        self._graders = asyncio.Semaphore(claims.PROGRAM_RUNS_AT_ONCE)
        self._look_at = self._active_at = 0.0
        self._refresh_at = time.monotonic() + REFRESH_SECONDS
        self._may_have_strays = False

    def result_of(self, cell: Cell) -> Result:
        """Measures a cell whose run has closed."""
        assert cell.run is not None
        entries = list(records(cell.run.id))
        outcome = measure(cell.run, entries, cell.grade, timed=not cell.interrupted)
        return Result(cell, cell.run, outcome, entries[-1].hash, paid_in(entries))

    def add_more_cells(self, state: Experiment) -> bool:
        """Is asked, under the lock, when every cell has finished. Returns whether it added any."""
        return False

    def tend(self, ended: Sequence[Work], still_open: Collection[Work], room: Room) -> list[CellWork]:
        has_room_now = self.claimed.waits_for and room.fits(self.claimed.waits_for)
        if not (ended or has_room_now or time.monotonic() >= self._look_at):
            return []
        open_cells = [work.cell for work in cast(Collection[CellWork], still_open)]
        try:
            self._refresh_when_due()
            opened = self._tend(cast(Sequence[CellWork], ended), open_cells, room)
        except DATABASE_FAILURES:
            self._may_have_strays = True
            raise
        except Exception as error:
            halt_for(self.state, error)
            self.hand_back(ended)
            self._may_have_strays, opened = True, []
        if self.claimed.must_pause:
            for cell_work in cast(Collection[CellWork], still_open):
                cell_work.rest()
        self._look_at = time.monotonic() + LOOK_SECONDS
        if self.on_progress:
            self.on_progress(self)
        return opened

    def hand_back(self, unfinished: Sequence[Work]) -> None:
        leases.release(work.lease for work in cast(Sequence[CellWork], unfinished))

    def _tend(self, ended: Sequence[CellWork], open_cells: list[Cell], room: Room) -> list[CellWork]:
        for failure in {work.failure for work in ended if work.failure}:
            halt_for(self.state, failure)
        results = [self.result_of(work.cell) for work in ended if work.is_complete]
        with transaction.atomic():
            state = claims.lock(self.experiment)
            if results:
                for result in self._finisher.finish(state, results):
                    self._purse.note(result.cell.arm, result.run)
            self.hand_back([work for work in ended if not work.is_complete])
            if self._may_have_strays:
                self._claimer.give_up_strays(open_cells)
            claimed = self._claim(state, open_cells, room)
            if claimed.is_over and self.on_over:
                self.on_over()
            self._note_activity()
        opened = self._open(state, claimed)
        self.state, self.claimed, self.exhausted = state, claimed, claimed.is_over
        self._may_have_strays = False
        return opened

    def _open(self, state: Experiment, claimed: claims.Claimed) -> list[CellWork]:
        cells = [cell for cell, _ in claimed.cells]
        pools = self._pools.for_cells(state, cells) if self._pools else {}
        opened = []
        for cell, lease in claimed.cells:
            needs, pool = self._claimer.needs[cell.arm], pools.get(cell.block)
            opened.append(CellWork(self.experiment, cell, lease, needs, self._frozen, self._graders, pool))
        return opened

    def _claim(self, state: Experiment, open_cells: list[Cell], room: Room) -> claims.Claimed:
        if not state.running:
            return claims.Claimed(is_over=True)
        if state.finished == state.size and not state.stop_reason and self.add_more_cells(state):
            state = claims.lock(self.experiment)
        self._frozen.accepted = state.definitions
        if state.finished < state.size and state.stop_reason != Experiment.StopReason.ERROR:
            try:
                self._frozen.check_shared()
            except (Interruption, SpecError) as error:
                halt_for(state, error)
        return self._claimer.claim(state, open_cells, room)

    def _note_activity(self) -> None:
        if time.monotonic() >= self._active_at:
            Experiment.objects.filter(pk=self.experiment.pk).update(active_at=Now())
            self._active_at = time.monotonic() + ACTIVE_SECONDS

    def _refresh_when_due(self) -> None:
        """The more runs there are, the longer the figures take, and the less often they are computed."""
        if time.monotonic() >= self._refresh_at and self.state.revision != self.state.figures_revision:
            interval = REFRESH_SECONDS + REFRESH_SECONDS_FOR_EACH_RUN * self.state.finished
            self._refresh_at = time.monotonic() + interval
            self.refresh_figures()

    def _refresh_if_read(self) -> None:
        """Computing figures here holds up the runs, so it is done only once somebody has asked for them."""
        if asked_for := Experiment.objects.filter(pk=self.experiment.pk).exclude(figures_text="").first():
            bring_up_to_date(asked_for)
