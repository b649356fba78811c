import html
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from boards.models import Project
from runs.experiments.models import Experiment
from runs.experiments.outcomes import MEASURES
from runs.experiments.pages.starters import starters
from runs.spec.protocols import protocols
from tests.support.experiments import POLICIES, finished_experiment, new_experiment, run_cells, worked

TABS = ("", "runs/", "design/", "audit/")


def test_every_count_leads_to_that_many_runs(signed_in):
    experiment = new_experiment(tasks=8)
    run_cells(experiment, 15)
    page = signed_in.get(experiment.get_absolute_url()).text
    link = r'href="([^"]+/runs/\?[^"]+)">'
    counts = [
        *re.findall(link + r"<strong>(\d+) of \d+<", page),
        *re.findall(link + r"<strong>[\d.]+%</strong></a> <span[^>]*>\((\d+) of 7\)", page),
        *re.findall(link + r"<title>[^<]*\((\d+) of 7;", page),
        *re.findall(link + r'[^<]+<span class="muted num">(\d+)<', page),
    ]
    assert len(counts) > 25
    for url, count in counts:
        assert signed_in.get(html.unescape(url)).context["page_obj"].paginator.count == int(count), url


@pytest.mark.parametrize(
    "fields",
    [
        {"tasks": 1, "factors": {}},
        {"repeats": 2},
        {"tasks": 1, "run": {"mode": "goal"}, "factors": POLICIES, "grader": "echo 0.5"},
        {"factors": {"mode": ["swarm", "goal"]}},
    ],
)
def test_every_tab_and_measure_draws_at_every_stage(signed_in, tmp_path, fields):
    experiment = new_experiment(folder=tmp_path, **fields)
    url = experiment.get_absolute_url()
    for advance in (lambda: None, lambda: run_cells(experiment, 1), lambda: worked(experiment)):
        advance()
        assert [signed_in.get(url + tab).status_code for tab in TABS] == [200] * 4
    for measure in (*MEASURES, "unknown"):
        assert "by arm</h2>" in signed_in.get(url, {"measure": measure, "differing": 1}).text


def test_names_stay_text(signed_in):
    mark = "<img src=x>"
    tasks = [{"id": mark, "goal": mark, "gold": mark}]
    experiment = finished_experiment(name=mark, tasks=tasks, factors={"members.ann.persona": [mark, "x"]})
    for url in ("/experiments/", *(experiment.get_absolute_url() + tab for tab in TABS)):
        page = signed_in.get(url).text
        assert mark not in page
        assert html.escape(mark) in page


def test_a_run_links_to_its_experiment_and_shows_its_grade(signed_in, tmp_path):
    experiment = finished_experiment(folder=tmp_path, tasks=1, factors={}, grader="echo 2 tests fail; false")
    page = signed_in.get(experiment.cells.get().run.get_absolute_url()).text
    assert experiment.get_absolute_url() in page
    assert "2 tests fail" in page


def test_roles(client, make_user):
    url = new_experiment().get_absolute_url()
    client.force_login(make_user("vic", "viewer"))
    assert "/stop/" not in client.get(url).text
    assert [
        client.post(path).status_code for path in (f"{url}stop/", f"{url}resume/", "/experiments/new/")
    ] == [403] * 3
    client.force_login(make_user("out", "admin", Project.objects.create(slug="other", name="Other")))
    assert {client.get(url + tab).status_code for tab in (*TABS, "files/runs.csv")} == {404}
    assert "Trial" not in client.get("/experiments/").text
    talking = starters([])["talking"]
    client.post("/experiments/new/", {"project": "default", "spec": talking.spec, "tasks": talking.tasks})
    assert Experiment.objects.count() == 1


@pytest.mark.parametrize("names", [[], ["small", "large"]])
def test_every_starter_starts(signed_in, configure, names):
    configure(
        "".join(f'[models.{name}]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n' for name in names)
    )
    for key in starters(names):
        initial = signed_in.get("/experiments/new/", {"from": key}).context["form"].initial
        assert signed_in.post("/experiments/new/", {"project": "default", **initial}).status_code == 302
    assert Experiment.objects.count() == (3 if names else 2) + len(protocols())


@pytest.mark.parametrize(
    ("field", "old", "new", "message"),
    [
        ("spec", "rounds = 3", "rounds = ", "The spec is not valid TOML"),
        ("spec", "repeats = 1", 'grader = "true"', "grader: must be one of the operator"),
        ("tasks", "dice,", "bits,", "line 8: the id 'bits' is also on line 7"),
    ],
)
def test_errors_stand_beside_their_field(signed_in, field, old, new, message):
    talking = starters([])["talking"]
    sent = {"project": "default", "spec": talking.spec, "tasks": talking.tasks}
    reply = signed_in.post("/experiments/new/", sent | {field: sent[field].replace(old, new)})
    assert message in reply.context["form"].errors[field][0]
    assert not Experiment.objects.exists()


def test_start_watch_resume_and_drill_down_in_a_browser(page, tmp_path):
    def assert_accessible():
        assert Axe().run(page).response["violations"] == []

    expect.set_options(timeout=90_000)
    (tmp_path / "mine.csv").write_text("ID;Question;Answer\nfirst;One?;1\nsecond;Two?;2\n")
    page.goto("/experiments/new/")
    design = page.get_by_label("Design", exact=True)
    design.fill(design.input_value().replace('"2m"', "1"))
    page.get_by_label("Or a file of tasks").set_input_files(tmp_path / "mine.csv")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#preview")).to_contain_text("2 arms, 2 tasks")
    assert_accessible()

    page.get_by_role("button", name="Start").click()
    page.get_by_label("New budget").fill("1m", timeout=90_000)
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Finished", exact=True)).to_be_visible()
    expect(page.get_by_label("Verdict")).to_contain_text("Inconclusive: 2 tasks")
    assert_accessible()

    page.get_by_role("link", name="second Two?").click()
    expect(page.get_by_role("heading", name="2 runs")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download these as CSV").click()
    assert download.value.path().read_text().count('"second"') == 2
    assert_accessible()
