"""The database fails under a live driver, and many runs share one worker."""

from itertools import count
from threading import Barrier

import pytest
from django.db import OperationalError, connection

from boards.reading import all_posts
from runs.engine import driving, outages
from runs.models import Run
from runs.record.verification import verify_run
from runs.tasks import enqueue
from tests.support.goals import FAILS_ONCE, audited, driven, entries, say
from tests.support.model_server import ModelServer
from tests.support.processes import Background, eventually
from tests.support.runs import external, new_run, script

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(outages, "RETRY_SECONDS", 0.001)


def fail_commits(patch, failing, *, take_effect=False):
    """The first commit, which is not failed, takes the lease."""
    commit, numbers = connection.commit, count()

    def flaky():
        fails = (number := next(numbers)) and failing(number)
        if take_effect or not fails:
            commit()
        if fails:
            raise OperationalError("database or disk is full")

    patch.setattr(connection, "commit", flaky)


@pytest.mark.parametrize("take_effect", [False, True], ids=["rolled back", "committed unheard"])
def test_failed_commits_lose_no_reply_and_repeat_no_call(take_effect, tmp_path):
    with ModelServer(lambda call: "DONE") as server, pytest.MonkeyPatch.context() as patch:
        run = new_run(server.member("ann"), mode="goal", until=[FAILS_ONCE], workspace=str(tmp_path))
        # Every step fails at least once.
        fail_commits(patch, lambda number: number % 2, take_effect=take_effect)
        assert driving.drive(run)
    assert audited(run).verified
    assert [post.author for post in all_posts(run.id)] == ["ann", "runner", "ann"]
    assert len(server.calls) == 2
    assert [check.data["passed"] for check in entries(run, "check")] == [False, True]
    assert verify_run(run).ok


def test_after_too_long_an_outage_the_run_is_left_for_another_driver():
    run = new_run(script("ann", "DONE"), mode="goal")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outages, "OUTAGE_SECONDS", -1)
        fail_commits(patch, lambda number: True)
        with pytest.raises(OperationalError):
            driving.drive(run)
    assert not Run.objects.get(pk=run.pk).closed
    assert driving.drive(Run.objects.get(pk=run.pk))
    assert (audited(run).end_reason, len(all_posts(run.id))) == ("done", 1)


def test_every_waiting_driver_hears_of_its_own_board():
    runs = [new_run(external("ann"), mode="goal") for _ in range(3)]
    with driven(runs[0]), driven(runs[1]), driven(runs[2]):
        eventually(lambda: Run.objects.filter(status="running").count() == 3)
        for run in reversed(runs):
            say(run, "ann", "DONE")
            eventually(lambda run=run: Run.objects.get(pk=run.pk).closed)
    assert [audited(run).end_reason for run in runs] == ["done"] * 3


def test_one_worker_has_many_runs_in_mid_call_at_once():
    all_calling = Barrier(20, timeout=100)

    def answer(call):
        all_calling.wait()
        return "DONE"

    with ModelServer(answer) as server:
        runs = [new_run(server.member("ann"), mode="goal") for _ in range(all_calling.parties)]
        for run in runs:
            enqueue(run)
        with Background("worker"):
            eventually(lambda: not Run.objects.exclude(status="closed").exists(), 120)
    assert {audited(run).end_reason for run in runs} == {"done"}
