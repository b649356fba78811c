import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection

from boards.reading import records
from boards.writer import Superseded
from runs.engine import leases
from runs.engine.work import Room
from runs.experiments import lifecycle
from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.queued import queued_experiments
from runs.experiments.reports import report
from runs.experiments.workers import CellSupply, work
from runs.models import Run
from runs.modes.goal.episode import episode
from tests.support.experiments import (
    POLICIES,
    claimed,
    finished_experiment,
    let_leases_lapse,
    new_experiment,
    run_cells,
    worked,
)
from tests.support.goals import command
from tests.support.model_server import Fails

pytestmark = pytest.mark.django_db


def order_and_starters(**seeds):
    experiment = finished_experiment(tasks=3, run={"mode": "goal"}, factors=POLICIES, **seeds)
    assert audit(experiment).ok
    cells = experiment.cells.order_by("run__created_at")
    return [(cell.task, cell.arm, episode(records(cell.run_id))["starter"]) for cell in cells]


def test_the_same_seeds_give_the_same_order_and_starters():
    first = order_and_starters(order_seed=3, policy_seed=5)
    assert first == order_and_starters(order_seed=3, policy_seed=5)
    starters = {(task, arm): starter for task, arm, starter in first}
    for task in range(3):
        assert starters[task, 0] is starters[task, 1] is None
        assert starters[task, 2] == starters[task, 3] is not None
    other = order_and_starters(order_seed=4, policy_seed=6)
    assert [cell[:2] for cell in other] != [cell[:2] for cell in first]
    assert set(other) != set(first)


@pytest.mark.parametrize("mode", ["goal", "swarm", "meeting"])
def test_each_run_works_in_a_fresh_copy_of_the_workspace(tmp_path, mode):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/notes").write_text("old\n")
    (tmp_path / "agent.sh").write_text("echo new >> notes; echo DONE")
    run = {"mode": mode, "workspace": "work", "members": [command("ann", "sh agent.sh")]}
    run |= {} if mode == "goal" else {"rounds": 1}
    grader = 'test "$(cat notes)" = "$(printf "old\\nnew")"'
    experiment = finished_experiment(folder=tmp_path, run=run, factors={}, grader=grader)
    assert [cell.outcome.passed for cell in experiment.cells.all()] == [True, True]
    assert (tmp_path / "work/notes").read_text() == "old\n"


def test_a_command_does_not_start_beside_the_gold_answers(tmp_path):
    (tmp_path / "tasks.csv").write_text("id,goal,gold\n1,Guess,sesame\n")
    run = {"rounds": 1, "members": [command("ann", "cat; cat *.csv; env | head -c 500; echo VOTE: x")]}
    run["limits"] = {"max_post_chars": 10_000}
    experiment = finished_experiment(folder=tmp_path, tasks="tasks.csv", run=run, factors={})
    texts = "".join(str(entry.texts) for entry in records(experiment.cells.get().run_id))
    assert "Guess" in texts
    assert "sesame" not in texts


def test_the_budget_stops_it_and_a_larger_one_carries_on():
    experiment = finished_experiment(tasks=4, budget=3000)
    last = experiment.cells.filter(status="finished").last()
    assert (experiment.status, experiment.stop_reason) == ("stopped", "budget")
    assert experiment.tokens - last.outcome.tokens < 3000 <= experiment.tokens
    assert Run.objects.count() == experiment.finished < 8
    assert report(experiment)["notes"][0].startswith(f"Only {experiment.finished} of 8 runs")
    with pytest.raises(lifecycle.CannotResume, match="Give a larger one"):
        lifecycle.resume(experiment)
    lifecycle.resume(experiment, 1_000_000)
    assert (worked(experiment).status, Run.objects.count()) == ("finished", 8)


def test_a_stopped_experiment_compares_only_tasks_that_every_arm_finished():
    experiment = new_experiment()
    run_cells(experiment, 3)
    lifecycle.stop(experiment)
    found = report(experiment)
    assert (found["status"], found["tasks"], found["left_out"]) == ("stopped", 1, 1)
    assert [arm["runs"] for arm in found["arms"]] == [1, 1]
    assert not claimed(experiment)


def test_a_lapsed_cell_passes_on_with_its_run_and_counts_once():
    experiment = new_experiment(tasks=1)
    paused = CellSupply(experiment)
    [lapsed] = paused.tend([], [], Room(1, len))
    lapsed.step()
    let_leases_lapse()
    assert worked(experiment).cells.first().run_id == lapsed.run.id
    with pytest.raises(Superseded):
        lapsed.step()
    lapsed.over = True
    lapsed.run.refresh_from_db()
    paused.tend([lapsed], [], Room(1, len))
    experiment.refresh_from_db()
    assert (experiment.finished, Run.objects.count()) == (2, 2)
    assert experiment.cells.first().outcome.seconds is None
    assert audit(experiment).ok


def test_a_changed_file_stops_it_until_it_is_put_back(tmp_path):
    (tmp_path / "grade.sh").write_text("true")
    experiment = new_experiment(folder=tmp_path, grader="sh grade.sh")
    run_cells(experiment, 1)
    (tmp_path / "grade.sh").write_text("false")
    assert (worked(experiment).stop_reason, experiment.finished) == ("error", 1)
    assert "grade.sh has changed" in experiment.error
    assert Run.objects.count() == 1
    with pytest.raises(lifecycle.CannotResume, match="has changed"):
        lifecycle.resume(experiment)
    (tmp_path / "grade.sh").write_text("true")
    lifecycle.resume(experiment)
    assert [cell.outcome.passed for cell in worked(experiment).cells.all()] == [True] * 4


def test_a_changed_model_definition_stops_it(configure, models):
    definition = '[models.local]\nmodel = "{}"\nbase_url = "' + models.url + '"'
    configure(definition.format("small"))
    experiment = new_experiment(run={"members": [{"name": "ann", "kind": "model", "model": "local"}]})
    configure(definition.format("large"))
    assert "[models.local] in swarmboard.toml has changed" in worked(experiment).error
    assert not models.calls


def test_failed_runs_stay_in_the_denominator_and_a_streak_stops_it(tmp_path, models):
    models.answer = lambda call: "VOTE: A" if len(models.calls) <= 2 else Fails(401, "Bad key.")
    experiment = finished_experiment(
        folder=tmp_path, tasks=9, concurrency=1, share_calls=False, run={"members": [models.member("ann")]}
    )
    found = report(experiment)
    assert (found["stop_reason"], found["finished"]) == ("error", 2 + 5 + 4)
    accuracy = found["arms"][0]["measures"]["correct"]
    assert (accuracy["count"], accuracy["of"]) == (1, 1)
    assert any("The last failure" in note and "key" in note for note in found["notes"])


def test_the_endpoint_limit_spans_experiments(tmp_path, models):
    fields = {"folder": tmp_path, "run": {"members": [models.member("ann")]}, "endpoint_limit": 2}
    one, other, simulated = new_experiment(**fields), new_experiment(**fields), new_experiment(concurrency=1)
    held = [claimed(each) for each in (one, other, simulated)]
    assert [len(each) for each in held] == [1, 1, 1]
    assert [claimed(each) for each in (one, other, simulated)] == [[]] * 3
    leases.release([held[0][0].lease])
    assert claimed(other)[0].cell.position == 2, (
        "the first task's other arm is left to whoever holds its first"
    )


def test_many_schedulers_keep_to_the_limit_and_run_each_cell_once(transactional_db, tmp_path, models):
    open_calls, most, second_came = [], [], Event()

    def answer(call):
        open_calls.append(call)
        most.append(len(open_calls))
        second_came.set() if len(open_calls) > 1 else second_came.wait(60)
        time.sleep(0.02)
        open_calls.pop()
        return "VOTE: A"

    def schedule(_):
        work(experiment, Event())
        connection.close()

    models.answer = answer
    experiment = new_experiment(
        folder=tmp_path, tasks=6, endpoint_limit=2, share_calls=False, run={"members": [models.member("ann")]}
    )
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(schedule, range(5)))
    experiment.refresh_from_db()
    assert (experiment.status, len(models.calls), max(most)) == ("finished", 12, 2)
    assert audit(experiment).ok


def test_a_broken_operators_file_stops_it_with_the_cause(configure):
    experiment = new_experiment()
    configure("[models")
    assert (worked(experiment).stop_reason, experiment.finished) == ("error", 0)
    assert "swarmboard.toml" in experiment.error


def test_a_queued_design_that_cannot_be_read_is_stopped_and_workers_go_on():
    broken, sound = new_experiment(), new_experiment()
    Experiment.objects.update(queued=True)
    Experiment.objects.filter(pk=broken.pk).update(design_text="{}")
    assert [supply.key for supply in queued_experiments(())] == [sound.pk]
    assert Experiment.objects.get(pk=broken.pk).status == "stopped"
