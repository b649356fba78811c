from dataclasses import replace

import pytest

from boards.writer import write
from runs.engine.lifecycle import close_run
from runs.experiments import lifecycle
from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from tests.support.experiments import (
    POLICIES,
    claimed,
    finished_experiment,
    let_leases_lapse,
    new_experiment,
    run_cells,
    worked,
)
from tests.support.record import tampering

pytestmark = pytest.mark.django_db


def findings(experiment):
    return [(f.check, f.run, f.problem) for f in audit(Experiment.objects.get(pk=experiment.pk)).findings]


def assert_fails(experiment, check, run, words):
    found = findings(experiment)
    assert any(each[:2] == (check, run) and words in each[2] for each in found), found
    assert {each[1] for each in found} <= {run, None}


@pytest.fixture
def experiment(tmp_path):
    return finished_experiment(
        folder=tmp_path, tasks=1, run={"mode": "goal"}, factors=POLICIES, grader="false"
    )


def test_a_sound_experiment_passes(experiment):
    found = audit(experiment)
    assert (found.findings, found.sentence) == ([], "Passed: 4 runs audited.")


def test_a_run_whose_controls_differ_fails():
    experiment = new_experiment()
    frozen = experiment.design
    experiment.design = replace(
        frozen, arms=[replace(arm, run=arm.run | {"rounds": 9}) for arm in frozen.arms]
    )
    run_cells(experiment, 1)
    experiment.design = frozen
    assert_fails(
        worked(experiment), "controls", experiment.cells.first().run_id, "differs from the design in rounds"
    )


def test_a_run_put_in_another_arms_place_fails(experiment):
    one, other = experiment.cells.all()[:2]
    experiment.cells.filter(pk=one.pk).update(run=other.run, head=other.head, outcome_data=other.outcome_data)
    assert_fails(experiment, "controls", other.run_id, "does not name this design, task, arm")


@pytest.mark.parametrize("closes", [False, True])
def test_a_person_who_steps_in_fails_the_run(closes):
    experiment = new_experiment(tasks=1)
    cell = claimed(experiment)[0].cell
    with write(cell.run_id) as board:
        board.post("person:ada", {"kind": "tell", "text": "It is A."})
    if closes:
        close_run(cell.run)
    let_leases_lapse()
    assert_fails(worked(experiment), "controls", cell.run_id, "closed the run" if closes else "person:ada")


@pytest.mark.parametrize("entry", ["policy", "turn", "grade"])
def test_a_removed_entry_fails(experiment, entry):
    run = experiment.cells.first().run_id
    with tampering() as cursor:
        cursor.execute("DELETE FROM boards_entry WHERE board_id = %s AND type = %s", [run, entry])
    assert_fails(experiment, "chain", run, "")


def test_a_run_that_never_recorded_its_policy_fails(monkeypatch):
    experiment = new_experiment(tasks=1, run={"mode": "goal"}, factors={})
    monkeypatch.setattr("runs.modes.goal.steps.GoalSteps.open", lambda *_: None)
    assert_fails(worked(experiment), "policy", experiment.cells.get().run_id, "no record")


def test_a_run_that_was_never_graded_fails(tmp_path, monkeypatch):
    monkeypatch.setattr("runs.experiments.cell_work.CellWork.is_complete", property(lambda work: work.over))
    experiment = finished_experiment(folder=tmp_path, tasks=1, factors={}, grader="true")
    assert_fails(experiment, "evidence", experiment.cells.get().run_id, "no grade")


def test_a_grade_changed_along_with_its_outcome_fails(experiment):
    cell, better = experiment.cells.first(), {"passed": True, "score": 1}
    experiment.cells.filter(pk=cell.pk).update(
        grade=cell.grade | better, outcome_data=cell.outcome_data | better
    )
    assert_fails(experiment, "evidence", cell.run_id, "not the one in its chain")


@pytest.mark.parametrize(
    ("change", "words"), [({"outcome_data": None}, "outcome"), ({"head": ""}, "No head")]
)
def test_missing_evidence_fails(experiment, change, words):
    cell = experiment.cells.first()
    experiment.cells.filter(pk=cell.pk).update(**change)
    assert_fails(experiment, "evidence", cell.run_id, words)


def test_a_run_left_unfinished_fails():
    experiment = new_experiment()
    cell = claimed(experiment)[0].cell
    let_leases_lapse()
    lifecycle.stop(experiment)
    assert_fails(experiment, "evidence", cell.run_id, "never finished")


@pytest.mark.parametrize(
    ("field", "old", "new", "words"),
    [("design_text", "Trial", "Other", "hash"), ("figures_text", '"count":0', '"count":1', "figures")],
)
def test_an_edited_design_or_report_fails(experiment, field, old, new, words):
    Experiment.objects.update(**{field: getattr(experiment, field).replace(old, new)})
    assert_fails(experiment, "design", None, words)


def test_a_dropped_cell_fails(experiment):
    experiment.cells.last().delete()
    assert_fails(experiment, "design", None, "not those of the design")


def test_another_model_behind_the_same_name_fails(tmp_path, models):
    def answer(call):
        call.body["model"] = "ann-v2" if len(models.calls) == 4 else "ann-v1"
        return "VOTE: A"

    models.answer = answer
    experiment = finished_experiment(
        folder=tmp_path, share_calls=False, concurrency=1, run={"members": [models.member("ann")]}
    )
    assert_fails(experiment, "controls", experiment.cells.last().run_id, "answered by ann-v2")
