"""Real workers and commands, killed and paused in the middle of a run."""

import signal
from threading import Event

import psutil
import pytest

from boards.models import Token
from boards.reading import all_posts, records
from boards.writer import write
from runs.models import Run
from runs.modes.goal.episode import check_results
from runs.tasks import enqueue
from tests.support.goals import audited, command, entries
from tests.support.model_server import ModelServer
from tests.support.processes import Background, eventually, swarmboard
from tests.support.runs import let_the_lease_lapse, new_run, script

pytestmark = pytest.mark.django_db(transaction=True)
HANGS_ONCE = "test -e pid || { echo $$ > new; mv new pid; until test -e go; do sleep 0.05; done; }"


def wait_until_closed(run):
    eventually(lambda: Run.objects.get(pk=run.pk).closed)
    return audited(run)


def hanging_pid(folder):
    eventually((folder / "pid").exists)
    return int((folder / "pid").read_text())


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pause(process, run):
    # Holding the write lock shows that the process is not: SQLite could never take it back.
    with write(run.id):
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)


def test_after_a_kill_nothing_is_posted_or_paid_for_twice():
    """The lease runs out by itself here. The other tests hurry it."""
    killed = Event()

    def answer(call):
        if call.model == "bob":
            killed.wait(120)
        return "DONE"

    with ModelServer(answer) as server:
        run = new_run(
            server.member("ann"), server.member("bob"), mode="goal", termination_policy="all-agents"
        )
        enqueue(run)
        with Background("worker"):
            eventually(lambda: all_posts(run.id) and len(server.calls) == 2)
        killed.set()
        with Background("worker"):
            wait_until_closed(run)
    assert [(post.author, post.text) for post in all_posts(run.id)] == [("ann", "DONE"), ("bob", "DONE")]
    assert sorted(call.model for call in server.calls) == ["ann", "bob", "bob"]
    assert (run.end_reason, run.tokens, len(entries(run, "resumed"))) == ("done", 220, 1)
    assert swarmboard("verify", run.id).returncode == 0


def test_a_verifier_dies_with_its_worker_and_is_run_afresh(tmp_path):
    run = new_run(script("ann", "DONE"), mode="goal", until=[f"check {HANGS_ONCE}"], workspace=str(tmp_path))
    enqueue(run)
    with Background("worker") as worker:
        verifier = hanging_pid(tmp_path)
        worker.process.kill()
        eventually(lambda: has_ended(verifier))
    let_the_lease_lapse(run)
    with Background("worker"):
        assert wait_until_closed(run).verified
    assert [check["passed"] for check in check_results(records(run.id))] == [None, True]


def test_a_paused_worker_that_comes_back_writes_nothing(tmp_path):
    line = f"if test -e pid; then touch second; until test -e end; do sleep 0.05; done; echo DONE; else {HANGS_ONCE}; echo Stale; fi"  # noqa: E501
    run = new_run(command("ann", line), mode="goal", workspace=str(tmp_path))
    enqueue(run)
    with Background("worker") as paused:
        stale = hanging_pid(tmp_path)
        pause(paused.process, run)
        let_the_lease_lapse(run)
        with Background("worker"):
            eventually((tmp_path / "second").exists)
            assert Token.objects.filter(board_id=run.id, revoked_at=None).count() == 1
            (tmp_path / "go").touch()
            eventually(lambda: has_ended(stale))
            before = list(records(run.id))
            paused.process.send_signal(signal.SIGCONT)
            paused.process.terminate()
            assert paused.process.wait(60) == 0
            assert list(records(run.id)) == before
            (tmp_path / "end").touch()
            assert wait_until_closed(run).end_reason == "done"
    assert [post.text for post in all_posts(run.id)] == ["DONE"]


def test_a_worker_told_to_stop_hands_its_run_on_at_once(tmp_path):
    run = new_run(command("ann", f"{HANGS_ONCE}; echo DONE"), mode="goal", workspace=str(tmp_path))
    enqueue(run)
    with Background("worker") as worker:
        member = hanging_pid(tmp_path)
        worker.process.terminate()
        assert worker.process.wait(60) == 0
        assert has_ended(member)
    with Background("worker"):
        assert wait_until_closed(run).end_reason == "done"
    assert entries(run, "resumed") == []


@pytest.fixture
def foreground(tmp_path):
    member = f'{{name = "ann", kind = "command", command = "{HANGS_ONCE}; echo DONE"}}'
    (tmp_path / "run.toml").write_text(f'mode = "goal"\ngoal = "Wait."\nmembers = [{member}]')
    with Background("run", tmp_path / "run.toml") as started:
        hanging_pid(tmp_path)
        yield started


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupt_closes_the_run_and_ends_its_children(foreground, tmp_path, number):
    foreground.process.send_signal(number)
    foreground.process.wait(60)
    assert has_ended(hanging_pid(tmp_path))
    assert audited(Run.objects.get()).end_reason == "owner"
    assert "Traceback" not in foreground.output


def test_a_suspended_command_follows_the_worker_that_took_its_run(foreground):
    run = Run.objects.get()
    pause(foreground.process, run)
    let_the_lease_lapse(run)
    with Background("worker"):
        wait_until_closed(run)
    foreground.process.send_signal(signal.SIGCONT)
    assert foreground.process.wait(60) == 0
    assert foreground.output.count("p1 ann") == 1
