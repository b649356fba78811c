"""Withholding a spec's or a design's texts: in live runs, replays, experiments and format 1."""

import json

import pytest
from django.db import connection

from boards import writer
from boards.reading import records
from runs.engine.driving import drive
from runs.experiments.audit import audit
from runs.experiments.lifecycle import CannotResume, resume, stop
from runs.experiments.models import Experiment
from runs.export.checking import verify_export
from runs.export.exporting import export
from runs.export.manifest import MANIFEST, manifest_lines
from runs.models import Run
from runs.record.verification import verify_run
from runs.replay.planning import create_replay, plan_replay
from runs.spec.errors import SpecError
from tests.support.api import Api
from tests.support.experiments import finished_experiment, new_experiment, run_cells, worked
from tests.support.leaks import SECRET, leaking, paths_about
from tests.support.model_server import ModelServer
from tests.support.processes import swarmboard, swarmboard_json
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db
KEY = f"sk-{SECRET}"
TASKS = [{"id": "t1", "goal": "Plain?", "gold": "A"}, {"id": "t2", "goal": f"Is {KEY} valid?", "gold": "A"}]


def withhold(user, path, **more):
    return Api(user).post(f"{path}/withhold", {"reason": "A key", **more})


def two_scripts(**fields):
    ann = script("ann", "VOTE: Go", "VOTE: Go") | {"persona": f"You hold {KEY}."}
    return finished_run(ann, script("bob", "VOTE: Rust", "VOTE: Go"), **fields)


def test_a_persona_goes_with_the_prompts_that_repeat_it_and_nothing_else(user):
    run = two_scripts()
    answer = withhold(user, f"/runs/{run.id}/entries/2", words=KEY).json()
    touched = {record.seq: record for record in records(run.id)}
    assert [(touched[each["seq"]].type, touched[each["seq"]].member) for each in answer["withheld"]] == [
        ("spec", ""),
        ("turn_started", "ann"),
    ]
    assert answer["elsewhere"] == []
    assert Run.objects.get(pk=run.pk).goal == "Pick a language."


def test_with_no_words_every_free_text_of_the_spec_goes(user):
    run = two_scripts(vote={"options": ["Go", "Rust"]}, task={"hint": "pirate"})
    assert withhold(user, f"/runs/{run.id}/entries/2").status_code == 200
    spec = Run.objects.get(pk=run.pk).spec
    assert {spec.name, spec.goal, spec.members[0].persona, spec.task["hint"]} == {"[withheld]"}
    assert (spec.vote.options, spec.turn_timeout) == (["Go", "Rust"], "10m")
    assert "Pick a language" not in str(list(records(run.id)))


def test_a_running_member_is_not_sent_it_again(transactional_db, user):
    def answer(call):
        if len(models.calls) == 1:
            assert withhold(user, f"/runs/{run.id}/entries/2", words=KEY).status_code == 200
            connection.close()
        return "VOTE: Go"

    with ModelServer(answer) as models:
        prompts = {"next": f"Remember {KEY}. {{posts}}"}
        ann = models.member("ann", persona=f"You hold {KEY}.", prompts=prompts)
        run = new_run(ann, script("bob", *["VOTE: Rust"] * 3), goal=f"Is {KEY} valid?", rounds=3)
        assert drive(run)
    assert [SECRET in str(call.body) for call in models.calls] == [True, False, False]
    assert "You are ann" in str(models.calls[-1].body)
    assert SECRET not in str(list(records(run.id)))
    assert verify_run(Run.objects.get(pk=run.pk)).problem is None


def test_a_replay_never_asks_members_with_a_stand_in(user):
    run = two_scripts()
    withhold(user, f"/runs/{run.id}/entries/2", words=KEY)
    run = Run.objects.get(pk=run.pk)
    drive(exact := create_replay(plan_replay(run, trusted=True)))
    assert (exact.answer, SECRET in str(list(records(exact.id)))) == (run.answer, False)
    with pytest.raises(SpecError, match=r"members\[0\].persona: is withheld"):
        plan_replay(run, {"bob": {"persona": "Terse."}}, trusted=True)
    assert plan_replay(run, {"ann": {"persona": "Terse."}}, trusted=True).stints


def test_format_1_hides_it_everywhere_and_refuses_the_export(operator, user, monkeypatch, tmp_path):
    monkeypatch.setattr(writer, "FORMAT", 1)
    run = two_scripts(goal=f"Is {KEY} valid?")
    assert KEY in run.board.entries.get(seq=2).body
    withhold(user, f"/runs/{run.id}/posts/p1")
    assert operator.get(f"/api/v1/runs/{run.id}/export").status_code == 200

    withhold(user, f"/runs/{run.id}/entries/2", words=KEY)
    assert leaking(operator, paths_about(run)) == set()
    assert verify_run(Run.objects.get(pk=run.pk)).problem is None
    for path in (f"/api/v1/runs/{run.id}/export", f"/runs/{run.id}/export/"):
        refused = operator.get(path)
        assert (refused.status_code, "record format 1" in refused.text) == (409, True)


def test_a_task_that_never_ran_goes_from_a_stopped_design(user):
    experiment = new_experiment(tasks=TASKS)
    run_cells(experiment, 2)
    path = f"/experiments/{experiment.id}"
    assert "Stop the experiment first" in withhold(user, path, words=KEY).json()["error"]
    stop(experiment)
    worked(experiment)
    assert withhold(user, path, words=KEY).json()["withheld"][0]["experiment"] == experiment.id
    experiment = Experiment.objects.get()
    assert [task["goal"] for task in experiment.design.tasks] == ["Plain?", "[withheld]"]
    assert audit(experiment).findings == []
    with pytest.raises(CannotResume, match="withheld"):
        resume(experiment)


def test_the_rest_of_a_design_is_still_proved_by_its_export(user, tmp_path):
    experiment, out = finished_experiment(tasks=TASKS), tmp_path / "out"
    run = experiment.cells.filter(task=1).first().run
    done = withhold(user, f"/runs/{run.id}/entries/2", fields=["/spec/goal"]).json()
    assert {each.get("run") for each in done["withheld"]} == {
        None,
        *experiment.cells.filter(task=1).values_list("run", flat=True),
    }
    export(Experiment.objects.get(), out)
    assert not any(SECRET in path.read_text() for path in out.rglob("*.*"))

    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "elsewhere"), "DATABASE_URL": ""}
    assert swarmboard_json("import", out, env=elsewhere)["experiments"] == [experiment.id]
    assert swarmboard_json("audit", experiment.id, env=elsewhere)["design_hash"] == experiment.design_hash
    assert swarmboard("export", experiment.id, "--out", tmp_path / "again", env=elsewhere).returncode == 0
    assert verify_export(tmp_path / "again").problem is None

    described = json.loads((out / "experiment.json").read_text())
    described["sealed_design"]["content"]["/tasks/0/goal"]["text"] = "Other?"
    for forged in ({"design.json"}, {"design.json", "experiment.json"}):
        (out / "design.json").write_text((out / "design.json").read_text().replace("Plain?", "Other?"))
        if "experiment.json" in forged:
            (out / "experiment.json").write_text(json.dumps(described))
        (out / MANIFEST).write_text("".join(manifest_lines(out)))
        assert "not the design that its runs name" in verify_export(out).problem
