"""Many runs on one thread: what they use, how they share a worker, and how two workers share a server."""

import threading
from threading import Event

import pytest

from runs.engine.queued_runs import QueuedRuns
from runs.engine.scheduler import Scheduler
from runs.experiments import frozen_files, tasks
from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.workers import CellSupply
from runs.models import Run
from runs.tasks import enqueue
from tests.support.experiments import model_experiment, new_experiment, simulated, worked
from tests.support.model_server import ModelServer
from tests.support.processes import Background, eventually, swarmboard_json
from tests.support.runs import external, new_run, script
from tests.support.services import PostgreSQL, postgresql_programs

pytestmark = pytest.mark.django_db


def schedule_until(condition, *supplies, most_open):
    """Runs a scheduler in this thread. `condition` is asked between its ticks, and may queue more."""
    scheduler, stop = Scheduler(most_open), Event()
    for supply in supplies:
        scheduler.add(supply)

    def look(known):
        if condition():
            stop.set()
        return ()

    timer = threading.Timer(60, stop.set)
    timer.start()
    scheduler.run(stop, look)
    timer.cancel()
    assert condition()


def slow_experiment():
    return new_experiment(tasks=20, run={"members": [simulated("ann", pace=60)]})


def test_waiting_runs_hold_no_threads():
    experiment, before, threads = slow_experiment(), threading.active_count(), []

    def all_are_waiting():
        threads.append(threading.active_count())
        return Run.objects.filter(status="running").count() == experiment.size

    schedule_until(all_are_waiting, CellSupply(experiment), most_open=100)
    # The members' loop, and this test's timer.
    assert max(threads) <= before + 2


def test_a_slow_experiment_leaves_room_for_a_run_and_for_another_experiment():
    slow, quick_run, quick = slow_experiment(), new_run(script("ann", "VOTE: Go")), new_experiment()
    scheduler, stop, steps = Scheduler(most_open=8), Event(), []
    scheduler.add(QueuedRuns())
    scheduler.add(CellSupply(slow))

    def add_the_others_late(known):
        if not steps and slow.cells.filter(status="running").exists():
            steps.append("added")
            enqueue(quick_run)
            return [CellSupply(quick)]
        if Run.objects.filter(status="closed").count() == 1 + quick.size or slow.cells.exclude(head=""):
            stop.set()
        return []

    scheduler.run(stop, add_the_others_late)
    assert set(Run.objects.filter(status="closed")) == {quick_run, *(cell.run for cell in quick.cells.all())}


def test_in_a_full_worker_a_long_run_gives_up_its_place(monkeypatch):
    monkeypatch.setattr("runs.engine.queued_runs.SLICE_SECONDS", 0)
    long, short = new_run(external("ann"), mode="goal"), new_run(script("ann", "VOTE: Go"))
    enqueue(long)
    enqueue(short)
    schedule_until(Run.objects.filter(pk=short.pk, status="closed").exists, QueuedRuns(), most_open=1)
    assert Run.objects.get(pk=long.pk).status == "running"


def test_a_driver_that_fails_takes_no_other_run_with_it(monkeypatch):
    runs = [new_run(script("ann", "DONE"), mode=mode) for mode in ("swarm", "goal", "swarm")]
    monkeypatch.setattr("runs.modes.goal.driver.GoalDriver.advance", lambda *_: 1 / 0)
    for run in runs:
        enqueue(run)
    schedule_until(lambda: not Run.objects.exclude(status="closed"), QueuedRuns(), most_open=8)
    assert [Run.objects.get(pk=run.pk).end_reason for run in runs] == ["rounds", "error", "rounds"]


def test_checking_workspaces_takes_no_more_work_for_each_run_when_there_are_more_tasks(tmp_path, monkeypatch):
    def files_checked_a_run(count):
        for task in range(count):
            (folder := tmp_path / f"of {count}/{task}").mkdir(parents=True)
            (folder / "notes").write_text(str(task))
        rows = [
            {"id": str(task), "goal": "Look.", "workspace": f"of {count}/{task}"} for task in range(count)
        ]
        experiment = new_experiment(folder=tmp_path, tasks=rows, run={"rounds": 1})
        checked.clear()
        assert worked(experiment).status == "finished"
        return len(checked) / experiment.size

    checked, digest = [], frozen_files._remembered_digest
    monkeypatch.setattr(frozen_files, "_remembered_digest", lambda path: checked.append(path) or digest(path))
    assert files_checked_a_run(2) == files_checked_a_run(8) == 1


def test_a_changed_workspace_stops_the_experiment_at_its_own_task(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    rows = [{"id": name, "goal": "Look.", "workspace": name} for name in "ab"]
    experiment = new_experiment(folder=tmp_path, tasks=rows, concurrency=1)
    (tmp_path / "b/answer").write_text("42")
    assert (worked(experiment).stop_reason, experiment.finished) == ("error", 2)
    assert f"{tmp_path / 'b'} has changed" in experiment.error


def test_two_workers_keep_one_ceiling_and_make_no_call_twice(transactional_db, tmp_path):
    both_are_up = Event()

    def answer(call):
        both_are_up.wait(100)
        return "VOTE: A"

    def holders():
        return set(Run.objects.exclude(lease_holder="").values_list("lease_holder", flat=True))

    models = ModelServer(answer, seconds=0.05)
    member = {"max_connections": 4, "api_key_env": "KEY"}
    experiment = model_experiment(models, tmp_path, member=member, tasks=14)
    tasks.enqueue(experiment)
    with models, Background("worker", env={"KEY": "one"}), Background("worker", env={"KEY": "other"}):
        eventually(lambda: len(holders()) == 2)
        both_are_up.set()
        eventually(Experiment.objects.filter(status="finished").exists, 120)
    assert (len(models.calls), models.most_in_flight) == (14 * 9, 4)
    assert {call.headers["authorization"] for call in models.calls} == {"Bearer one", "Bearer other"}
    assert audit(Experiment.objects.get()).ok


@pytest.mark.skipif(not postgresql_programs(), reason="PostgreSQL is not installed")
def test_a_foreground_experiment_survives_a_restart_of_postgresql_and_pays_nothing_twice(tmp_path):
    crashed = Event()

    def answer(call):
        if len(server.calls) > 10:
            crashed.wait(100)
        return "VOTE: A"

    with PostgreSQL() as postgresql, ModelServer(answer) as server:
        member = f'{{name = "ann", kind = "model", model = "m", base_url = "{server.url}"}}'
        rows = ", ".join(f'{{id = "t{n}", goal = "Question {n}", gold = "A"}}' for n in range(40))
        (tmp_path / "trial.toml").write_text(f"tasks = [{rows}]\nconcurrency = 8\nrun.members = [{member}]")
        env = {"DATABASE_URL": postgresql.new_database()}
        with Background("experiment", tmp_path / "trial.toml", env=env) as command:
            eventually(lambda: len(server.calls) > 12, 120)
            postgresql.crash()
            crashed.set()
            eventually(lambda: "Waiting for the database" in command.output)
            postgresql.start()
            assert command.process.wait(120) == 0
            experiment_id = command.output.split()[command.output.split().index("Experiment") + 1].rstrip(":")
        assert len(server.calls) == 40
        assert swarmboard_json("audit", experiment_id, env=env)["audited"] == 40
