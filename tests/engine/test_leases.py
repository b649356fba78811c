from contextlib import suppress
from datetime import timedelta
from threading import Event, Thread

import pytest
from django.db import DatabaseError, connection
from django.utils import timezone

from boards.reading import all_posts
from boards.writer import Superseded, write
from runs.engine import leases
from runs.engine.driving import drive
from runs.engine.leases import locks_expiring, take_over
from runs.engine.queued_runs import QueuedRuns
from runs.engine.run_work import MOST_LOSSES, RunWork
from runs.engine.work import Needs, Room
from runs.models import Run
from runs.tasks import enqueue, sweep
from tests.support.goals import ARMS, audited, driven, entries, say
from tests.support.processes import eventually
from tests.support.runs import external, new_run, script

pytestmark = pytest.mark.django_db


def overdue(run, *fields):
    Run.objects.filter(pk=run.pk).update(**dict.fromkeys(fields, timezone.now() - timedelta(seconds=1)))


def taken_by_a_worker():
    return [work.run for work in QueuedRuns().tend([], [], Room(10, len))]


def test_a_worker_leaves_a_live_driver_alone():
    run = new_run(script("ann", "VOTE: Go"))
    lease = take_over(run)
    enqueue(run)
    assert not taken_by_a_worker()
    with write(run.id, epoch=lease.epoch) as board:
        assert board.state.post_count == 0


def test_an_old_driver_can_neither_write_nor_give_up_the_new_ones_lease():
    run = new_run(script("ann"))
    old, _ = take_over(run), take_over(run)
    leases.release([old])
    with pytest.raises(Superseded), write(run.id, epoch=old.epoch):
        pass
    with pytest.raises(Superseded):
        take_over(run, only_if_free=True)


@pytest.mark.django_db(transaction=True)
def test_a_waiting_driver_renews_its_lease(monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.4 if connection.vendor == "sqlite" else 4)
    run = new_run(external("ann"), mode="goal")
    expiry = Run.objects.values_list("lease_until", flat=True).get
    with driven(run):
        first = eventually(expiry)
        eventually(lambda: expiry() > first)
        say(run, "ann", "DONE")


def test_one_worker_takes_a_queued_run_and_another_only_when_its_lease_has_lapsed():
    run = new_run(script("ann"))
    assert not taken_by_a_worker()
    enqueue(run)
    assert (taken_by_a_worker(), taken_by_a_worker()) == ([run], [])
    overdue(run, "lease_until")
    assert (taken_by_a_worker(), taken_by_a_worker()) == ([run], [])


def test_the_sweep_closes_an_open_run_whose_time_is_up():
    run = new_run(mode="open", until=["after 1ms"])
    eventually(lambda: sweep() or Run.objects.get(pk=run.pk).end_reason == "after")


def test_a_run_that_keeps_killing_its_workers_is_closed():
    run = new_run(script("ann", "VOTE: Go"))
    take_over(run)
    for _ in range(MOST_LOSSES):
        assert not run.closed
        RunWork(run, take_over(run), Needs()).step()
    assert "workers in a row died" in entries(run, "closed")[0].texts["error"]


@pytest.mark.parametrize("arm", ARMS.values(), ids=ARMS)
def test_a_run_that_loses_its_driver_after_any_step_has_the_same_posts(arm):
    def posts(steps):
        members = [script(name, "Looking", "DONE", "DONE", "DONE") for name in ("ann", "bob", "cy")]
        run, stop, seen = new_run(*members, mode="goal", until=["check false"], **arm), Event(), []

        def count(record):
            seen.append(record)
            if len(seen) == steps:
                stop.set()

        drive(run, watcher=count, stop=stop)
        drive(run)
        return [(post.author, post.text) for post in all_posts(audited(run).id)], len(seen)

    expected, length = posts(None)
    assert all(posts(steps)[0] == expected for steps in range(1, length, 9))


@pytest.mark.django_db(transaction=True)
def test_a_driver_stuck_in_a_transaction_does_not_keep_the_run(monkeypatch):
    """PostgreSQL ends its session. On SQLite the successor can only wait for it."""
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1)
    run, locked, resume = new_run(script("ann")), Event(), Event()

    def stuck():
        with suppress(DatabaseError), locks_expiring(), write(run.id):
            locked.set()
            resume.wait(60 if connection.vendor == "postgresql" else 0.1)
        connection.close()

    (thread := Thread(target=stuck)).start()
    locked.wait()
    assert take_over(run).epoch == 1
    assert thread.is_alive() or connection.vendor == "sqlite"
    resume.set()
    thread.join()
