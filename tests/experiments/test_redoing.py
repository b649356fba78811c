"""A service's faults spoil runs, and leave no trace in the figures once those runs have been redone."""

import random
import re
from threading import Lock

import pytest
from django.core.management import call_command

from runs.experiments import lifecycle
from runs.experiments.audit import audit
from runs.experiments.finishing import MOST_TRIES
from runs.experiments.models import Attempt, Experiment
from runs.experiments.reports import figures_of, report
from runs.models import Run
from tests.support.experiments import model_experiment, new_experiment, run_cells, worked
from tests.support.model_server import DROP, HANG, LONG_OUTAGE, Fails, ModelServer, Says
from tests.support.processes import swarmboard, swarmboard_json

pytestmark = pytest.mark.django_db
IMPATIENT = {"turn_timeout": "300ms"}


def considered_vote(call):
    """Follows from the member, its task and the votes that it has read, so a lost post would change it."""
    conversation = str(call.messages)
    task, votes = re.search(r"Question \d+", conversation)[0], re.findall(r"VOTE: ([AB])\b", conversation)
    return f"VOTE: {random.Random(repr((call.model, task, sorted(votes)))).choice('AB')}"


class Faulty:
    """Has spells of one kind of fault, some shorter than a turn's time limit and some longer."""

    def __init__(self, server, seed):
        self.server, self.random, self.lock = server, random.Random(seed), Lock()
        self.spell = []
        self.kinds = [
            *(Fails(status) for status in (500, 502, 503, 429)),
            *(Fails(502, inside_200=True), Says("VOTE: B", finish="error"), HANG, DROP, "restart"),
        ]
        self.random.shuffle(self.kinds)

    def __call__(self, call):
        with self.lock:
            if not self.spell and self.kinds and self.random.random() < 0.3:
                kind = self.kinds.pop()
                self.spell = [kind] * (1 if kind == "restart" else self.random.choice([1, 3, 8]))
            fault = self.spell.pop() if self.spell else None
            seconds_away = self.random.choice([0.05, 0.6])
        if fault == "restart":
            self.server.restart(seconds_away)
            return DROP
        return fault or considered_vote(call)


def without_times_and_redoing(figures):
    if isinstance(figures, dict):
        kept = {key: value for key, value in figures.items() if key not in ("seconds", "redone_runs")}
        return {key: without_times_and_redoing(value) for key, value in kept.items()}
    if isinstance(figures, list):
        timed = [each for each in figures if isinstance(each, dict) and each.get("measure") == "seconds"]
        return [without_times_and_redoing(each) for each in figures if each not in timed]
    return figures


def resumed_until_finished(experiment):
    for _ in range(20):
        if worked(experiment).status == "finished":
            return experiment
        lifecycle.resume(experiment)
    raise AssertionError(experiment.error)


@pytest.mark.parametrize(("seed", "share_calls"), [(1, True), (2, True), (3, False)])
def test_after_any_faults_and_a_resume_the_figures_are_those_with_none(tmp_path, seed, share_calls):
    design = {"tasks": 8, "share_calls": share_calls}
    with ModelServer(considered_vote) as server:
        clean = worked(model_experiment(server, tmp_path, **design))
        server.answer = faulty = Faulty(server, seed)
        troubled = resumed_until_finished(model_experiment(server, tmp_path, run=IMPATIENT, **design))
    assert not faulty.kinds, "some kind of fault was never tried"
    assert Attempt.objects.filter(cell__experiment=troubled).exists()
    assert without_times_and_redoing(figures_of(troubled)) == without_times_and_redoing(figures_of(clean))
    assert 0 < figures_of(clean)["arms"][1]["measures"]["correct"]["count"] < 8
    assert audit(troubled).ok


def hangs_once_in_round_two():
    hung = []

    def answer(call):
        if len(call.messages) > 2 and not hung:
            hung.append(call)
            return HANG
        return "VOTE: A"

    return answer


def redone_once(models, folder):
    models.answer = hangs_once_in_round_two()
    return worked(model_experiment(models, folder, ["ann"], run={"turn_timeout": "1s"}, tasks=1, factors={}))


def test_a_spoiled_cell_is_redone_at_once_and_pays_only_for_what_was_lost(tmp_path, models, signed_in):
    experiment = redone_once(models, tmp_path)
    attempt, found = Attempt.objects.get(), report(experiment)
    assert (found["status"], attempt.run.spoiled, experiment.cells.get().run.correct) == (
        "finished",
        True,
        True,
    )
    assert (found["arms"][0]["quality"]["redone_runs"], found["attempts"]) == (1, [attempt.run_id])
    assert (len(models.calls), found["tokens"], experiment.cells.get().outcome.tokens) == (3, 220, 220)
    assert "was run again" in signed_in.get(attempt.run.get_absolute_url()).text


def test_the_audit_checks_earlier_attempts_and_that_they_were_spoiled(tmp_path, models):
    experiment = redone_once(models, tmp_path)
    assert (audit(experiment).ok, audit(experiment).attempts) == (True, 1)
    kept = experiment.cells.get()
    Attempt.objects.update(run=kept.run, head=kept.head)
    assert "was set aside" in audit(experiment).findings[0].problem
    Attempt.objects.all().delete()
    assert "attempt" in audit(experiment).findings[-1].problem


def test_an_export_keeps_earlier_attempts_and_what_was_spent(transactional_db, tmp_path, models):
    experiment = redone_once(models, tmp_path)
    call_command("export", experiment.id, "--out", str(tmp_path / "export"))
    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "elsewhere"), "DATABASE_URL": ""}
    assert swarmboard("import", tmp_path / "export", env=elsewhere).returncode == 0
    found = swarmboard_json("report", experiment.id, env=elsewhere)
    assert (found["attempts"], found["tokens"]) == ([Attempt.objects.get().run_id], 220)
    assert found["arms"][0]["quality"]["redone_runs"] == 1


def test_an_arm_that_keeps_failing_stops_it_though_the_other_arm_is_well(tmp_path, models):
    models.answer = lambda call: LONG_OUTAGE if call.model == "down" else "VOTE: A"
    design = {"tasks": 30, "concurrency": 4, "factors": {"members.ann.model": ["up", "down"]}}
    experiment = model_experiment(models, tmp_path, ["ann"], run={"rounds": 1}, **design)
    assert (worked(experiment).stop_reason, experiment.status) == ("error", "stopped")
    assert "down. Fix the cause" in experiment.error
    assert experiment.finished < 20
    assert any("Back in an hour." in note for note in report(experiment)["notes"])
    models.answer = lambda call: "VOTE: A"
    lifecycle.resume(experiment)
    accuracy = [arm["measures"]["correct"] for arm in report(resumed_until_finished(experiment))["arms"]]
    assert [(each["count"], each["of"]) for each in accuracy] == [(30, 30)] * 2


def test_a_cell_that_stays_spoiled_leaves_it_stopped_and_not_finished(tmp_path, models):
    models.answer = lambda call: LONG_OUTAGE
    experiment = model_experiment(models, tmp_path, ["ann"], run={"rounds": 1}, tasks=1, factors={})
    assert (worked(experiment).status, Run.objects.count()) == ("stopped", MOST_TRIES)
    assert "Still spoiled, or ended by an error: 1 run" in experiment.error


@pytest.fixture
def define(configure):
    def write(url, model="small"):
        configure(f'[models.local]\nmodel = "{model}"\nbase_url = "{url}"')

    return write


def on_the_operators_model():
    return new_experiment(run={"rounds": 1, "members": [{"name": "ann", "kind": "model", "model": "local"}]})


def test_a_wrong_model_name_can_be_put_right_in_the_operators_file(define, models):
    models.answer = lambda call: "VOTE: A" if call.model == "small" else Fails(404, "No such model.")
    define(models.url, "smal")
    experiment = worked(on_the_operators_model())
    assert experiment.stop_reason == "error"
    define(models.url, "small")
    lifecycle.resume(experiment)
    assert [cell.run.correct for cell in worked(experiment).cells.all()] == [True] * 4
    assert any(
        "[models.local] in swarmboard.toml was changed" in note for note in report(experiment)["notes"]
    )
    assert audit(experiment).ok


def test_once_runs_are_kept_a_model_may_move_but_not_become_another(define, models):
    models.answer = lambda call: "VOTE: A"
    define(models.url)
    run_cells(experiment := on_the_operators_model(), 2)
    define(models.url, "large")
    with pytest.raises(lifecycle.CannotResume, match="has changed since runs were made with it"):
        lifecycle.resume(experiment)
    with ModelServer(models.answer) as moved:
        define(moved.url)
        lifecycle.resume(experiment)
        assert worked(experiment).status == Experiment.Status.FINISHED
    assert moved.calls
