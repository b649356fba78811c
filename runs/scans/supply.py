"""Supplies a scheduler with a scan's pending results. One process at a time holds a scan."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from typing import cast

from django.db import transaction

from runs.engine import leases
from runs.engine.allowance import Allowance
from runs.engine.outages import DATABASE_FAILURES
from runs.engine.servers import needs_of_model
from runs.engine.spending import charge
from runs.engine.work import Interruption, Needs, Room, Supply, Work
from runs.members.base import SetupError
from runs.members.build import Unusable, build_member
from runs.members.model import ModelMember
from runs.scans import lifecycle, material
from runs.scans.asking import Asker
from runs.scans.models import Result, Scan, State
from runs.scans.work import PatternWork, QuestionWork, ScanWork
from runs.spec.budgets import Dollars
from runs.spec.errors import SpecError
from runs.spec.private_addresses import without_private_addresses
from runs.spec.server_config import load_operator

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
PENDING_AT_ONCE = 250
PATTERN_BATCHES_OPEN = 2
POSTS_A_BATCH = 5000
MOST_LOST_IN_A_ROW = 20


def queued_scans(known: Container[object]) -> Iterator[Supply]:
    free = Scan.objects.filter(status=Scan.Status.RUNNING, queued=True).exclude(leases.is_held())
    return (supply_for(scan) for scan in free if scan.pk not in known)


def supply_for(scan: Scan) -> "ScanSupply":
    return QuestionSupply(scan) if scan.prompt else PatternSupply(scan)


class ScanSupply(Supply):
    needs = Needs()

    def __init__(self, scan: Scan) -> None:
        self.scan, self.key = scan, scan.pk
        self.on_progress: Callable[[], None] = lambda: None
        self._lease = leases.Lease(Scan, scan.pk, leases.new_holder())
        self._pending: deque[Result] = deque()
        self._fetched_to = 0
        self._look_at = 0.0
        self._lost_in_a_row = 0

    def new_work(self, state: Scan, under_way: Collection[ScanWork], room: Room) -> list[ScanWork]:
        """Takes work from `pending()`, while there is room for it."""
        raise NotImplementedError

    def note_paid(self, work: ScanWork) -> None:
        """Learns what a finished piece of work cost."""

    def pending(self) -> deque[Result]:
        """The next results to read. It is empty only when all have been handed out."""
        if not self._pending:
            waiting = self.scan.results.filter(state=State.PENDING, pk__gt=self._fetched_to)
            self._pending.extend(waiting.order_by("pk")[:PENDING_AT_ONCE])
            self._fetched_to = self._pending[-1].pk if self._pending else self._fetched_to
        return self._pending

    def tend(self, ended: Sequence[Work], still_open: Collection[Work], room: Room) -> list[ScanWork]:
        wants_room = self._pending and room.fits(self.needs)
        if not (ended or wants_room or time.monotonic() >= self._look_at):
            return []
        under_way, opened = cast(Collection[ScanWork], still_open), []
        with transaction.atomic():
            state = lifecycle.locked(self.scan)
            is_ours = self._hold()
            self._store(state, cast(Sequence[ScanWork], ended))
            if is_ours and state.running:
                opened = self._carry_on(state, under_way, room)
            is_over = not (is_ours and state.running)
            if is_over and not under_way:
                leases.release([self._lease])
        for work in under_way if is_over else ():
            work.give_up()
        for work in opened:
            work.party = self.scan.pk
        self.exhausted, self._look_at = is_over, time.monotonic() + LOOK_SECONDS
        self.on_progress()
        return opened

    def hand_back(self, unfinished: Sequence[Work]) -> None:
        with transaction.atomic():
            self._store(lifecycle.locked(self.scan), cast(Sequence[ScanWork], unfinished))
            leases.release([self._lease])

    def _hold(self) -> bool:
        """Takes the lease, or renews it."""
        holder = self._lease.holder
        row = Scan.objects.filter(pk=self.scan.pk)
        ours_or_free = row.filter(lease_holder=holder) | row.exclude(leases.is_held())
        return bool(ours_or_free.update(**leases.granted_to(holder)))

    def _store(self, state: Scan, ended: Sequence[ScanWork]) -> None:
        if not ended:
            return
        ids = [each.result.pk for work in ended for each in work.batch]
        # After a database failure, the same work may come again though it was stored.
        unstored = set(Result.objects.filter(pk__in=ids, state=State.PENDING).values_list("pk", flat=True))
        fresh = [work for work in ended if work.batch[0].result.pk in unstored]
        Result.objects.bulk_create(
            (result for work in fresh for result in _results_of(work)),
            update_conflicts=True,
            update_fields=["state", "reason", "cited", "withheld_mark"],
            unique_fields=["id"],
        )
        for work in fresh:
            charge(state, work.paid)
            self._learn_from(state, work)
        state.save(update_fields=["tokens", "cost"])
        if not state.running and any(work.findings for work in fresh):
            lifecycle.note_results_changed(state)

    def _learn_from(self, state: Scan, work: ScanWork) -> None:
        if work.failure:
            _halt(state, work.failure)
        elif work.lost_to_service:
            self._lost_in_a_row += 1
            if self._lost_in_a_row >= MOST_LOST_IN_A_ROW:
                _halt(state, Interruption(f"The model's server keeps failing. {work.findings[0].reason}"))
        elif work.findings:
            self._lost_in_a_row = 0
            self.note_paid(work)

    def _carry_on(self, state: Scan, under_way: Collection[ScanWork], room: Room) -> list[ScanWork]:
        if not under_way and not self.pending():
            # A resume or a database failure may have left some behind.
            self._fetched_to = 0
            if not self.pending():
                lifecycle.mark_ended(state)
                return []
        try:
            return self.new_work(state, under_way, room)
        except DATABASE_FAILURES:
            raise
        except Exception as error:
            _halt(state, error)
            return []


class PatternSupply(ScanSupply):
    def new_work(self, state: Scan, under_way: Collection[ScanWork], room: Room) -> list[ScanWork]:
        opened: list[ScanWork] = []
        while (
            len(under_way) + len(opened) < PATTERN_BATCHES_OPEN and room.fits(self.needs) and self.pending()
        ):
            room.take(self.needs)
            opened.append(PatternWork(material.load(self._batch()), self.scan.spec.pattern or ""))
        return opened

    def _batch(self) -> list[Result]:
        """Takes as many as have few enough posts to be loaded at once."""
        pending = self.pending()
        rows = Result.objects.filter(pk__in=[result.pk for result in pending if not result.post])
        sizes = dict(rows.values_list("pk", "run__board__post_count"))
        batch: list[Result] = []
        posts = 0
        while pending and posts < POSTS_A_BATCH:
            batch.append(pending.popleft())
            posts += sizes.get(batch[-1].pk, 1)
        return batch


class QuestionSupply(ScanSupply):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self._asker: Asker | None = None
        self._allowances = {
            unit: Allowance(0, last_may_cross=unit == "tokens") for unit in ("tokens", "cost")
        }

    def note_paid(self, work: ScanWork) -> None:
        if work.paid.tokens:
            for unit, allowance in self._allowances.items():
                allowance.note(None, getattr(work.paid, unit) or 0)

    def new_work(self, state: Scan, under_way: Collection[ScanWork], room: Room) -> list[ScanWork]:
        asker = self._asker = self._asker or self._prepare()
        opened: list[ScanWork] = []
        while room.fits(self.needs) and (pending := self.pending()):
            # Loaded only now, so that text which was withheld a moment ago is not sent.
            (loaded,) = material.load(
                [pending[0]], context=material.POSTS_OF_CONTEXT, with_gold=self.scan.spec.gold
            )
            next_up = QuestionWork(loaded, asker, self.needs)
            if not self._can_afford(state, next_up, [*under_way, *opened]):
                if not (under_way or opened):
                    lifecycle.mark_ended(state, Scan.StopReason.BUDGET)
                break
            pending.popleft()
            room.take(self.needs)
            opened.append(next_up)
        return opened

    def _prepare(self) -> Asker:
        spec = self.scan.spec
        assert spec.model is not None
        if lifecycle.fingerprint_of(spec, self.scan.prompt) != self.scan.fingerprint:
            raise Interruption(
                f"The model {self.scan.model} has been redefined. Put it back, or scan afresh."
            )
        if isinstance(member := build_member(spec.model), Unusable):
            raise Interruption(member.problem)
        assert isinstance(member, ModelMember)
        self._recall_spending()
        self.needs = needs_of_model(load_operator().model_for(spec.model))
        return Asker(member, self.scan.prompt, spec.part_chars)

    def _recall_spending(self) -> None:
        """A resumed scan expects a result to cost what the earlier ones did on average."""
        if paid_for := self.scan.results.filter(reused=False).exclude(state=State.PENDING).count():
            for unit, allowance in self._allowances.items():
                allowance.note(None, (getattr(self.scan, unit) or 0) / paid_for)

    def _can_afford(self, state: Scan, next_up: ScanWork, under_way: Sequence[ScanWork]) -> bool:
        if (budget := lifecycle.spending_limit(state)) is None:
            return True
        unit = "cost" if isinstance(budget, Dollars) else "tokens"
        if getattr(state, unit) is None and state.tokens:
            raise Interruption("Some calls had no price, so a budget in dollars cannot be kept.")

        allowance = self._allowances[unit]
        allowance.total = budget
        return allowance.admits(
            None,
            settled=getattr(state, unit) or 0,
            unsettled=sum(getattr(work.least, unit) or 0 for work in under_way),
            under_way=Counter({None: len(under_way)}),
            least=getattr(next_up.least, unit) or 0,
        )


def _results_of(work: ScanWork) -> Iterator[Result]:
    for read, finding in zip(work.batch, work.findings, strict=False):
        result = read.result
        result.state, result.reason, result.cited = finding.state, finding.reason, list(finding.cited)
        result.withheld_mark = read.withheld_mark
        yield result


def _halt(state: Scan, error: Exception) -> None:
    if not state.running:
        return
    message = str(error)
    if not isinstance(error, Interruption | SetupError | SpecError):
        logger.error("Scan %s failed", state.pk, exc_info=error)
        message = f"Swarmboard failed. {type(error).__name__}: {error}"
    lifecycle.mark_ended(state, Scan.StopReason.ERROR, without_private_addresses(message))
