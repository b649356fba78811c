"""Steps any number of runs on one thread and one database connection.

Calls to models and programs are jobs on a background loop. When one ends, its work is stepped, and the
steps that are due together share one commit.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from django.db import transaction

from boards import state_cache
from runs.engine import leases
from runs.engine.board_poller import BoardPoller
from runs.engine.ceiling_shares import CeilingShares
from runs.engine.outages import DATABASE_FAILURES, Outage
from runs.engine.servers import limits_now
from runs.engine.work import Room, Supply, Work

MOST_OPEN = 1024
MOST_OPENED_AT_ONCE = 48
MOST_STEPS_A_COMMIT = 48
"""PostgreSQL slows down past 64 savepoints in a transaction."""
COMMIT_SECONDS = 0.05
"""No step joins a transaction that is older, since other writers are waiting for its locks."""
TICK_SECONDS = 0.05
TEND_SECONDS = 0.08
FIND_SECONDS = 0.25

type Finder = Callable[[Container[object]], Iterable[Supply]]
"""Returns the supplies that want a scheduler, but for those whose keys it is given."""


@dataclass(eq=False, slots=True)
class _Account:
    """One supply, and what the scheduler holds of its work."""

    supply: Supply
    open: set[Work] = field(default_factory=set)
    ended: list[Work] = field(default_factory=list)
    last_opened_at: float = 0.0


class Scheduler:
    def __init__(self, most_open: int = MOST_OPEN) -> None:
        self.most_open = most_open
        self._accounts: dict[object, _Account] = {}
        self._account_of: dict[Work, _Account] = {}
        self._ready: dict[Work, None] = {}
        self._signalled: deque[Work] = deque()
        self._wakeup = Event()
        self._poller, self._shares = BoardPoller(), CeilingShares()
        self._steps_a_commit = MOST_STEPS_A_COMMIT
        self._find_at = self._tend_at = self._look_at = self._renew_at = self._open_from = 0.0
        self._renewed_at = time.monotonic()

    def add(self, supply: Supply) -> None:
        self._accounts.setdefault(supply.key, _Account(supply))

    def run(self, stop: Event, find: Finder | None = None) -> None:
        """Works in this thread until `stop` is set, or until its supplies are exhausted.

        With `find`, which is asked now and then for further supplies, only `stop` ends it.
        """
        outage = Outage(stop)
        with leases.locks_expiring():
            try:
                while not stop.is_set() and (find or self._accounts):
                    try:
                        self._tick(stop, find)
                    except DATABASE_FAILURES as error:
                        # One step at a time from here, in case it is one step that the database refuses.
                        self._steps_a_commit, self._renew_at = 1, 0.0
                        outage.sit_out(error)
                    else:
                        self._steps_a_commit = MOST_STEPS_A_COMMIT
                        outage.end()
            finally:
                self._cancel_jobs()
        self._hand_back()

    def _tick(self, stop: Event, find: Finder | None) -> None:
        self._keep_leases()
        if find and time.monotonic() >= self._find_at:
            for supply in find(self._accounts):
                self.add(supply)
            self._find_at = time.monotonic() + FIND_SECONDS
        self._tend_supplies()
        state_cache.make_room_for(len(self._account_of))
        self._shares.keep(self._account_of, has_new_work=bool(self._ready))
        if not self._ready and (find or self._accounts):
            self._wakeup.wait(max(0, min(self._look_at, self._tend_at) - time.monotonic()))
            self._wakeup.clear()
        self._find_ready()
        while self._ready and not stop.is_set():
            self._step_some()
            self._keep_leases()

    def _keep_leases(self) -> None:
        now = time.monotonic()
        if now < self._renew_at:
            return
        ended = (work for account in self._accounts.values() for work in account.ended)
        leases.renew(work.lease for work in (*self._account_of, *ended) if work.lease)
        if now - self._renewed_at > leases.LEASE_SECONDS / 2:
            # Everybody's leases lapse in an outage, and their holders get the first chance to renew them.
            self._open_from = now + leases.LEASE_SECONDS / 4
        self._renewed_at, self._renew_at = now, now + leases.LEASE_SECONDS / 4

    def _tend_supplies(self) -> None:
        now, accounts = time.monotonic(), list(self._accounts.values())
        # Work that has ended waits a moment for more, unless there is no more to wait for.
        if now < self._tend_at and not any(account.ended and not account.open for account in accounts):
            return
        self._tend_at, calls = now + TEND_SECONDS, self._calls_outstanding()
        # Whoever has the least open is the first to be offered what has come free.
        for account in sorted(accounts, key=lambda account: (len(account.open), account.last_opened_at)):
            places = self._places_for(account) if now >= self._open_from else 0
            room = Room(places, limits_now(), calls, has_nothing_open=not account.open)
            opened = account.supply.tend(account.ended, account.open, room)
            account.ended = []
            for work in opened:
                account.open.add(work)
                account.last_opened_at = now
                self._account_of[work] = account
                self._ready[work] = None
            if len(opened) == MOST_OPENED_AT_ONCE:
                self._tend_at = now
            if account.supply.exhausted and not account.open:
                del self._accounts[account.supply.key]

    def _calls_outstanding(self) -> Counter[str]:
        calls: Counter[str] = Counter()
        for work in self._account_of:
            for server in work.needs.servers:
                calls[server] += work.calls_outstanding()
        return calls

    def _places_for(self, account: _Account) -> int:
        """The last quarter of the places is for those that have less than an equal share."""
        free = self.most_open - len(self._account_of)
        kept_back = -(-self.most_open // 4) if len(self._accounts) > 1 else 0
        equal_share = max(1, self.most_open // len(self._accounts))
        wanted = max(free - kept_back, equal_share - len(account.open))
        return max(0, min(free, wanted, MOST_OPENED_AT_ONCE))

    def _signal(self, work: Work) -> None:
        """Is called on the jobs' thread."""
        self._signalled.append(work)
        self._wakeup.set()

    def _find_ready(self) -> None:
        while self._signalled:
            work = self._signalled.popleft()
            if work.over:
                self._end_if_quiet(work)
            elif work.jobs.has_news():
                self._ready[work] = None
        now = time.monotonic()
        if now < self._look_at:
            return
        waiting = [work for work in self._account_of if not work.over and work not in self._ready]
        overdue = [work for work in waiting if work.due is not None and work.due <= now]
        self._ready.update(dict.fromkeys([*overdue, *self._poller.changed(waiting)]))
        self._look_at = now + TICK_SECONDS

    def _step_some(self) -> None:
        stepped: list[Work] = []
        try:
            with transaction.atomic():
                commit_at = time.monotonic() + COMMIT_SECONDS
                while self._ready and len(stepped) < self._steps_a_commit:
                    work = next(iter(self._ready))
                    del self._ready[work]
                    stepped.append(work)
                    _step(work)
                    if time.monotonic() > commit_at:
                        break
        except DATABASE_FAILURES:
            for work in stepped:
                work.over, work.failure = False, None
                work.rolled_back()
                self._ready[work] = None
            raise
        for work in stepped:
            self._follow_up(work)

    def _follow_up(self, work: Work) -> None:
        work.committed()
        work.jobs.on_news, work.jobs.party = partial(self._signal, work), work.party
        if work.over:
            work.jobs.cancel()
            self._end_if_quiet(work)
        else:
            work.jobs.launch()

    def _end_if_quiet(self, work: Work) -> None:
        """Work has ended only when its jobs have ended their child processes."""
        if work.jobs.is_quiet() and (account := self._account_of.pop(work, None)):
            account.open.remove(work)
            account.ended.append(work)

    def _cancel_jobs(self) -> None:
        for work in self._account_of:
            work.jobs.cancel()
        for work in self._account_of:
            work.jobs.wait_until_quiet()

    def _hand_back(self) -> None:
        for account in self._accounts.values():
            if account.ended:
                account.supply.tend(account.ended, account.open, Room(0, limits_now()))
            account.supply.hand_back(list(account.open))
        self._shares.give_up_all()


def _step(work: Work) -> None:
    try:
        work.step()
    except DATABASE_FAILURES:
        raise
    except Exception as error:
        # One piece of work must not take the others down. Its supply decides what to do about it.
        work.over, work.failure = True, error
