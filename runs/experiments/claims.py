"""Takes an experiment's cells, in the design's order, each with its run and that run's lease."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import QuerySet

from boards import entry_types
from boards.writer import Superseded
from runs.engine import leases
from runs.engine.leases import Lease
from runs.engine.lifecycle import creating_run
from runs.engine.servers import needs_of
from runs.engine.work import Needs, Room
from runs.experiments.models import Cell, Experiment
from runs.experiments.spending import Purse
from runs.models import Run, Status
from runs.spec.server_config import load_operator

PROGRAM_RUNS_AT_ONCE = 8
"""The default where runs start programs, which share this machine's processors."""


@dataclass(slots=True)
class Claimed:
    cells: list[tuple[Cell, Lease]] = field(default_factory=list)
    is_over: bool = False
    """No cell is held by anybody, and none may start."""
    must_pause: bool = False
    """The money is gone, so the runs under way are to make no further call."""
    waits_for: Needs | None = None
    """What the next cell needs, if only the scheduler's room kept it from starting."""
    limited_by: str = ""
    """The experiment's own setting that kept the next cell from starting."""


class Claimer:
    """One process's claims on one experiment."""

    def __init__(self, experiment: Experiment, purse: Purse) -> None:
        self.experiment, self.purse = experiment, purse
        self.holder = leases.new_holder()

    @cached_property
    def needs(self) -> list[Needs]:
        """Of each arm's runs."""
        operator = load_operator()
        return [needs_of(spec, operator) for spec in self.experiment.design.arm_specs()]

    def claim(self, state: Experiment, mine: Collection[Cell], room: Room) -> Claimed:
        """Call it under `lock`, which gives `state`. A dropped cell comes before any new one."""
        running = state.cells.filter(status=Cell.Status.RUNNING)
        others = running.exclude(run__lease_holder=self.holder).annotate(held=leases.is_held("run__"))
        # One that is open here has been taken over, and is left alone until its driver here has noticed.
        open_here = {cell.pk for cell in mine}
        not_mine = [cell for cell in others if cell.pk not in open_here]
        elsewhere: list[Cell] = [cell for cell in not_mine if cell.held]
        busy = [*mine, *elsewhere]
        if is_out_of_money := bool(busy or not_mine) and self.purse.is_empty(state):
            halt(state, Experiment.StopReason.BUDGET)
        can_go_on = state.stop_reason != Experiment.StopReason.ERROR and not is_out_of_money
        dropped = [cell for cell in not_mine if can_go_on and not cell.held]
        waiting = [] if state.stop_reason else self._next_waiting(state, room, elsewhere)
        claimed = self._take(state, [*dropped, *waiting], busy, room) if dropped or waiting else Claimed()
        if claimed.limited_by == "budget" and not (busy or claimed.cells):
            halt(state, Experiment.StopReason.BUDGET)
            claimed.is_over = True
        claimed.must_pause = is_out_of_money
        claimed.is_over |= not (busy or dropped or waiting)
        return claimed

    def new_run(self, cell: Cell) -> Run:
        """Stores the cell's run. An experiment whose cells are made in another way overrides this."""
        experiment = self.experiment
        spec = experiment.design.run_spec(cell.place, experiment.folder)
        owner, trusted = experiment.created_by, experiment.trusted
        with creating_run(spec, experiment.project, by=owner, trusted=trusted) as (run, board):
            entry_types.EXPERIMENT.write(board, membership(experiment, cell))
        return run

    def give_up_strays(self, mine: Collection[Cell]) -> None:
        """Releases the cells of a claim that was stored though the database said that it had failed."""
        held = Run.objects.filter(cells__experiment=self.experiment, cells__status=Cell.Status.RUNNING)
        strays = set(held.filter(lease_holder=self.holder).values_list("pk", flat=True))
        strays -= {cell.run_id or "" for cell in mine}
        leases.release(Lease(Run, run_id, self.holder) for run_id in strays)

    def _next_waiting(self, state: Experiment, room: Room, elsewhere: list[Cell]) -> list[Cell]:
        """Leaves alone the blocks that another process is working on, as only it can share their calls."""
        design = self.experiment.design
        taken = {cell.block for cell in elsewhere} if design.share_calls else set()
        waiting = state.cells.filter(status=Cell.Status.WAITING)
        first = waiting[: room.places + 1 + len(taken) * (len(design.arms) - 1)]
        return [cell for cell in first if cell.block not in taken]

    def _take(self, state: Experiment, candidates: list[Cell], busy: list[Cell], room: Room) -> Claimed:
        claimed, arms = Claimed(), len(self.needs)
        in_use = _runs_on_each_server() if state.endpoint_limit else Counter()
        tab = self.purse.tab(state, busy)
        most = state.concurrency or self._default_concurrency()
        for cell in candidates:
            needs = self.needs[cell.arm]
            # The arms of a task open together, so that they meet their server in the same state.
            joins_block = bool(claimed.cells) and claimed.cells[-1][0].block == cell.block
            splits_block = bool(claimed.cells) and not joins_block and room.places < arms
            if most and len(busy) + len(claimed.cells) >= most:
                claimed.limited_by = "concurrency"
            elif state.endpoint_limit and any(in_use[name] >= state.endpoint_limit for name in needs.servers):
                claimed.limited_by = "endpoint_limit"
            elif tab and cell.run_id is None and not tab.admits(cell):
                claimed.limited_by = "budget"
            elif splits_block or not (room.places > 0 if joins_block else room.fits(needs)):
                claimed.waits_for = needs
            else:
                with suppress(Superseded):
                    claimed.cells.append((cell, self._lease(cell, needs)))
                    room.take(needs)
                    in_use.update(needs.servers)
                    if tab:
                        tab.add(cell)
                continue
            break
        self._store(claimed.cells)
        return claimed

    def _default_concurrency(self) -> int | None:
        return PROGRAM_RUNS_AT_ONCE if any(needs.runs_programs for needs in self.needs) else None

    def _lease(self, cell: Cell, needs: Needs) -> Lease:
        cell.status, cell.endpoints = Cell.Status.RUNNING, list(needs.servers)
        if cell.run is None:
            cell.run = self.new_run(cell)
            return Lease(Run, cell.run.id, self.holder)
        cell.interrupted |= cell.run.status == Status.RUNNING
        return leases.take_over(cell.run, self.holder, only_if_free=True, queued_at=None)

    def _store(self, taken: list[tuple[Cell, Lease]]) -> None:
        if new_runs := [lease.pk for _, lease in taken if lease.epoch == 0]:
            Run.objects.filter(pk__in=new_runs).update(**leases.granted_to(self.holder))
        save_cells([cell for cell, _ in taken], "run", "status", "endpoints", "interrupted")


def membership(experiment: Experiment, cell: Cell) -> entry_types.Membership:
    """Ties each run's chain to the design's hash, before the run begins."""
    place = (experiment.design_as_frozen or experiment.design).describe(cell.place)
    named: entry_types.Membership = {
        "experiment": experiment.id,
        "design": experiment.design_hash,
        "seal": experiment.design_seal,
        "task": place["task"],
        "arm": place["arm"],
        "repeat": place["repeat"],
    }
    if place["policy_seed"] is not None:
        named["policy_seed"] = place["policy_seed"]
    if cell.earlier_runs:
        named["attempt"] = cell.earlier_runs + 1
    return named


def lock(experiment: Experiment) -> Experiment:
    """Returns the experiment's row as it is now, less its long texts. Cells change only under this lock."""
    rows = Experiment.objects.select_for_update(no_key=True).defer("design_text", "figures_text")
    if experiment.endpoint_limit:
        # Experiments count each other's runs toward this limit, so those that have one take turns.
        list(rows.filter(status="running", endpoint_limit__isnull=False).order_by("id").values_list("id"))
    return rows.get(pk=experiment.pk)


def save_cells(cells: list[Cell], *fields: str) -> None:
    """In one statement. `bulk_update` would build an expression for each field of each row."""
    if cells:
        Cell.objects.bulk_create(cells, update_conflicts=True, update_fields=fields, unique_fields=["id"])


def held_cells() -> QuerySet[Cell]:
    return Cell.objects.filter(leases.is_held("run__"), status=Cell.Status.RUNNING)


def _runs_on_each_server() -> Counter[str]:
    return Counter(name for names in held_cells().values_list("endpoints", flat=True) for name in names)


def halt(experiment: Experiment, reason: str, error: str = "") -> None:
    """No further run starts. Those under way go on to their end, since cutting them short would bias them."""
    rows = Experiment.objects.filter(pk=experiment.pk, status="running")
    if (rows if error else rows.filter(stop_reason="")).update(stop_reason=reason, error=error):
        experiment.stop_reason, experiment.error = reason, error
