import csv
import io
from contextlib import closing

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT

from boards.models import Project
from runs.audit.models import AuditEvent
from runs.experiments import lifecycle
from runs.experiments.models import Experiment
from tests.support.api import Api
from tests.support.experiments import experiment_spec, finished_experiment, new_experiment, run_cells, worked
from tests.support.goals import command
from tests.support.runs import script


@pytest.fixture
def api(user):
    return Api(user)


def test_start_report_and_audit(api):
    started = api.post("/experiments", experiment_spec())
    assert (started.status_code, started.json()["planned"], started.json()["status"]) == (201, 4, "running")
    path = f"/experiments/{started.json()['id']}"
    assert api.get(path).json()["verdict"]["headline"] == "No results yet."
    worked(Experiment.objects.get())
    found = api.get(path).json()
    assert (found["tasks"], len(found["runs"]), found["arms"][1]["factors"]) == (2, 4, {"peers": True})
    assert api.get(f"{path}/audit").json()["ok"]
    assert [each["id"] for each in api.get("/experiments?status=finished").json()["results"]] == [found["id"]]
    assert api.get("/experiments?q=other").json()["results"] == []
    assert AuditEvent.objects.get(action="experiment_started").actor == "ada"


def test_a_dry_run_stores_nothing_and_hides_the_operators_addresses(api, configure):
    configure('[models.local]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"')
    spec = experiment_spec(run={"members": [{"name": "ann", "kind": "model", "model": "local"}]})
    reply = api.post("/experiments?dry_run=true", spec)
    assert (reply.status_code, reply.json()["model_calls"], Experiment.objects.count()) == (200, 24, 0)
    assert "127.0.0.1" not in reply.text


def test_a_spec_and_a_workbook_can_be_uploaded(api):
    with closing(openpyxl.Workbook()) as book:
        for row in (["ID", "Question", "Answer"], ["a", "Agent?", "007"], ["b", "Version?", "3.10"]):
            book.active.append(row)
        book.save(saved := io.BytesIO())
    spec = b'name = "x"\ntasks = "tasks.xlsx"\nrun.members = [{name = "ann", kind = "simulated"}]'
    files = {
        "spec": SimpleUploadedFile("x.toml", spec),
        "tasks": SimpleUploadedFile("t.xlsx", saved.getvalue()),
    }
    assert api.post("/experiments", files, MULTIPART_CONTENT).status_code == 201
    assert [task["gold"] for task in Experiment.objects.get().design.tasks] == ["007", "3.10"]


MODEL = {"name": "ann", "kind": "model", "model": "local"}
GOAL = {"factors": {}, "run": {"mode": "goal"}}


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"tasks": "tasks.csv"}, "tasks"),
        ({"grader": "true"}, "grader"),
        ({"freeze": ["notes.txt"]}, "freeze"),
        (
            {**GOAL, "tasks": [{"id": "a", "goal": "Go."}, {"id": "b", "goal": "Go.", "workspace": "."}]},
            "tasks",
        ),
        ({"run": {"members": [command("ann", "true")]}}, "run.members[0].command"),
        (
            {"run": {"members": [{"name": "a", "kind": "python", "callable": "m:f"}]}},
            "run.members[0].callable",
        ),
        ({"run": {"folder": "."}}, "run.folder"),
        ({**GOAL, "factors": {"workspace": ["."]}}, "run.workspace"),
        ({**GOAL, "factors": {"until": [["after 1m"], ["check true"]]}}, "run.until"),
        (
            {"run": {"members": [MODEL]}, "factors": {"members.ann.model": ["local", "x"]}},
            "run.members[0].model",
        ),
        (
            {"run": {"members": [MODEL]}, "factors": {"members.*.base_url": [None, "http://127.0.0.1:9/v1"]}},
            "run.members[0].base_url",
        ),
    ],
)
def test_a_spec_cannot_name_a_command_a_file_or_a_url(api, configure, fields, field):
    configure('[models.local]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"')
    for path in ("/experiments", "/experiments?dry_run=true"):
        reply = api.post(path, experiment_spec(**fields))
        assert (reply.status_code, reply.json()["problems"][0]["field"]) == (400, field)
    assert not Experiment.objects.exists()


def test_the_operators_check_can_be_the_grader(api, configure):
    configure("[checks.strict]\ncommand = 'test $SWARMBOARD_TASK = t1'")
    api.post("/experiments", experiment_spec(factors={}, grader="strict"))
    assert [cell.outcome.passed for cell in worked(Experiment.objects.get()).cells.all()] == [False, True]


@pytest.mark.parametrize(
    "body",
    [
        [],
        {},
        experiment_spec(name="a\0b"),
        experiment_spec(name="\ud800"),
        experiment_spec(factors={"members.ann.persona": ["\ud800"]}),
        experiment_spec(factors={"members.ann.pull": [10**400]}),
        experiment_spec(factors={"": [1], "members": [3], "vote.gold.x": [1]}),
        experiment_spec(factors={"members.*.pull": [0]}, run={"members": "many"}),
        experiment_spec(run={"goal": "{goal}" * 1000}),
        experiment_spec(
            factors={"members.*.persona": ["x" * 20_000], "rounds": list(range(1, 60))},
            run={"members": [script(f"m{n}") for n in range(900)]},
        ),
        experiment_spec(budget=10**30),
    ],
)
def test_a_malformed_or_vast_spec_is_refused(api, body):
    assert (api.post("/experiments", body).status_code, Experiment.objects.count()) == (400, 0)


def test_stop_and_resume(api):
    experiment = new_experiment(budget=100)
    path = f"/experiments/{experiment.id}"
    run_cells(experiment, 1)
    assert api.post(f"{path}/stop").json()["status"] == "stopped"
    assert api.post(f"{path}/resume").json()["code"] == "cannot_resume"
    assert api.post(f"{path}/resume", {"budget": "lots"}).status_code == 400
    assert api.post(f"{path}/resume", {"budget": "2m"}).json()["budget"] == 2_000_000
    assert worked(experiment).status == "finished"
    assert api.post(f"{path}/resume").status_code == 409


def test_a_runner_cannot_resume_commands_from_the_command_line_or_an_export(api, tmp_path):
    trusted, restored = new_experiment(folder=tmp_path, grader="true"), new_experiment()
    Experiment.objects.filter(pk=restored.pk).update(restored=True)
    for experiment, words in ((trusted, "an operator must"), (restored, "came from an export")):
        lifecycle.stop(experiment)
        assert words in api.post(f"/experiments/{experiment.id}/resume").json()["error"]


def test_roles(make_user):
    path = f"/experiments/{new_experiment().id}"
    viewer = Api(make_user("vic", "viewer"))
    outsider = Api(make_user("out", "admin", Project.objects.create(slug="other", name="Other")))
    for route in ("", "/runs", "/audit", "/files/runs.csv"):
        assert [each.get(path + route).status_code for each in (viewer, outsider)] == [200, 404]
    for route in (f"{path}/stop", f"{path}/resume", "/experiments"):
        assert [each.post(route, {}).status_code for each in (viewer, outsider)] == [403, 404]
    assert outsider.get("/experiments").json()["results"] == []


def test_runs_can_be_filtered_and_paged(api):
    path = f"/experiments/{finished_experiment(tasks=3).id}/runs"
    page = api.get(f"{path}?arm=1&limit=2").json()
    assert (page["count"], [each["arm"] for each in page["results"]]) == (3, ["peers=true"] * 2)
    assert api.get(f"{path}?show=odd").json()["problems"][0]["field"] == "show"


def test_no_downloaded_cell_is_a_formula_and_gold_stays_as_typed(api):
    tasks = [
        {"id": "=1+1", "goal": "Agent?", "gold": "007"},
        {"id": "@SUM(A1)", "goal": "Which?", "gold": "3.10"},
    ]
    factors = {"members.ann.persona": ["=2+2", "+3"], "members.ann.name": ["ann"]}
    run = {"members": [script("ann", "VOTE: =cmd|x")]}
    path = f"/experiments/{finished_experiment(tasks=tasks, run=run, factors=factors).id}/files"
    names = ("runs.csv", "arms.csv", "contrasts.csv")
    tables = [list(csv.DictReader(io.StringIO(api.get(f"{path}/{name}").text[1:]))) for name in names]
    assert all(tables)
    for cell in (cell for table in tables for row in table for cell in row.values()):
        assert not cell.startswith(("=", "+", "@"))
        assert not cell.startswith("-") or float(cell) <= 0
    assert {(row["task"], row["gold"]) for row in tables[0]} == {("'=1+1", "007"), ("'@SUM(A1)", "3.10")}
    assert api.get(f"{path}/secrets.txt").status_code == 404
