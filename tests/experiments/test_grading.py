import json

import pytest

from boards.reading import all_posts, records
from runs.experiments import lifecycle
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from tests.support.experiments import claimed, finished_experiment, let_leases_lapse, new_experiment, worked
from tests.support.runs import script

pytestmark = pytest.mark.django_db

CLAIMS_DONE = {"mode": "goal", "members": [script("ann", "DONE")]}


def graded(folder, grader, **fields):
    return finished_experiment(folder=folder, grader=grader, **{"tasks": 1, "factors": {}, **fields})


@pytest.mark.parametrize(
    ("grader", "passed", "score", "problem"),
    [
        ("true", True, 1, ""),
        ("echo 3 tests fail; exit 1", False, 0, ""),
        ("echo checked; echo 0.75", True, 0.75, ""),
        ("""echo '{"score": 0.25}'; exit 1""", False, 0.25, ""),
        ("echo 85", True, 1, "not between 0 and 1"),
        ("echo NaN", True, 1, "not between 0 and 1"),
        ("./never-written", False, 0, "could not start a program"),
    ],
)
def test_the_exit_status_passes_and_the_last_line_scores(tmp_path, grader, passed, score, problem):
    cell = graded(tmp_path, grader, run=CLAIMS_DONE).cells.get()
    assert (cell.outcome.passed, cell.outcome.score, cell.outcome.premature) == (passed, score, not passed)
    assert problem in cell.grade["problem"]


def test_a_grader_that_hangs_fails_the_run_and_is_reported(tmp_path):
    found = report(graded(tmp_path, "sleep 100", grader_timeout="0.05s"))
    assert found["arms"][0]["measures"]["passed"]["count"] == 0
    assert any("timed out" in note for note in found["notes"])


def test_it_runs_once_after_the_close_and_is_not_told_the_arm(tmp_path):
    grader = 'cat >> "$SWARMBOARD_SPEC_DIR/brief"; echo hush'
    experiment = graded(tmp_path, grader, factors={"peers": [True], "check.writable": [[str(tmp_path)]]})
    cell = experiment.cells.get()
    # As if its process had died between the grade and the cell's end.
    experiment.cells.update(status="running", grade=None)
    Experiment.objects.update(status="running", finished=0)
    let_leases_lapse()
    assert worked(experiment).cells.get().outcome.passed
    brief = (tmp_path / "brief").read_text()
    assert json.loads(brief)["task"] == {"id": "t0", "goal": "Question 0", "gold": "A"}
    assert "peers" not in brief
    assert [entry.type for entry in records(cell.run_id)][-2:] == ["closed", "grade"]
    assert cell.grade_entry().texts["output"] == "hush\n"
    assert not any("hush" in post.text for post in all_posts(cell.run_id))


def test_no_model_is_sent_the_gold_or_the_grader(tmp_path, models):
    tasks = [{"id": "1", "goal": "Guess.", "gold": "sesame"}]
    graded(tmp_path, "echo hush", tasks=tasks, repeats=2, run={"members": [models.member("ann")]})
    sent = json.dumps([call.body for call in models.calls])
    assert "Guess." in sent
    assert "sesame" not in sent
    assert "hush" not in sent


def test_a_grader_that_is_not_installed_stops_it_and_fails_no_run(tmp_path, monkeypatch):
    experiment = worked(new_experiment(folder=tmp_path, grader="my-grader --strict"))
    assert (experiment.stop_reason, experiment.finished) == ("error", 0)
    assert "my-grader" in experiment.error
    assert not claimed(experiment)
    (tmp_path / "my-grader").write_text("#!/bin/sh\n")
    (tmp_path / "my-grader").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    lifecycle.resume(experiment)
    assert [cell.outcome.passed for cell in worked(experiment).cells.all()] == [True] * 4


def test_the_servers_secrets_stay_out_of_checks_and_grades(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdef0123")
    (tmp_path / "stray").write_text(key)
    show = f"cat {tmp_path}/stray"
    experiment = graded(tmp_path, show, run={**CLAIMS_DONE, "until": ["said DONE", f"check {show}"]})
    entries = [each for each in records(experiment.cells.get().run_id) if each.type in ("check", "grade")]
    assert [entry.texts["output"] for entry in entries] == ["[secret removed]"] * 2
