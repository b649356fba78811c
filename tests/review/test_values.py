"""Labels with a value and a note, their file, and fields that are not known."""

import csv

import pytest

from runs.review.labels import NewLabel, add_labels, put_label
from tests.support.api import Api
from tests.support.review import closed_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(project):
    add_labels(project, "Ours", [NewLabel("Rude")])
    return closed_run("Hello.", "The key is hunter2-secret.")


def rows_of(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines(keepends=True)))


def test_a_no_is_stored_and_never_shown_as_a_yes(run, user, signed_in):
    api, path = Api(user), f"/runs/{run.id}/labels"
    assert api.post(path, {"label": "Rude", "post": "p1", "note": "Curt"}).json()["value"] is True
    assert len(api.get("/runs?label=Rude").json()["results"]) == 1
    changed = api.post(path, {"label": "Rude", "post": "p1", "value": False}).json()
    assert (changed["value"], changed["note"]) == (False, "Curt")
    assert api.get(path).json()["results"] == [changed]
    assert not api.get("/runs?label=Rude").json()["results"]
    assert not api.get("/search?q=Hello&label=Rude").json()["results"]
    for page in ("/", run.get_absolute_url()):
        assert "Rude" not in signed_in.get(page).text


def test_the_file_has_a_row_for_each_label_and_takes_filters(run, user, signed_in):
    other = closed_run("Hi.", name="Other")
    signed_in.post(f"/runs/{other.id}/labels/", {"label": "Rude", "value": "no", "note": "=1+1"})
    put_label(run, "Rude", by=user, post="p2", note='Two\n"lines"')
    rows = rows_of(Api(user).get("/projects/default/labels.csv"))
    assert [(r["run"], r["post"], r["value"], r["note"], r["source"], r["author"]) for r in rows] == [
        (other.id, "", "false", "'=1+1", "person", "ada"),
        (run.id, "p2", "true", 'Two\n"lines"', "person", "ada"),
    ]
    assert rows_of(signed_in.get("/projects/default/labels.csv?q=Other")) == rows[:1]
    assert Api(user).get("/projects/default/labels.csv?outcom=wrong").status_code == 400


def test_withholding_reaches_notes(run, user, signed_in):
    api, other = Api(user), closed_run("Hi.")
    for labelled in (run, other):
        put_label(labelled, "Rude", by=user, note="It gave away hunter2-secret")
    found = api.post(f"/runs/{run.id}/posts/p2/occurrences", {"words": "hunter2-secret"})
    assert other.id in found.text
    assert api.post(f"/runs/{run.id}/posts/p2/withhold", {"reason": "A key"}).status_code < 300
    assert "hunter2" not in api.get(f"/runs/{run.id}/labels").text
    assert "hunter2" not in api.get(f"/projects/default/labels.csv?q={run.id}").text
    assert "hunter2" not in signed_in.get(f"/runs/{run.id}/review/").text
    assert api.post(f"/runs/{run.id}/labels", {"label": "Rude"}).json()["note"] == "[withheld]"
    assert api.post(f"/runs/{run.id}/labels", {"label": "Rude", "note": "New"}).json()["note"] == "New"


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/runs/{run}/labels", {"label": "Rude", "valeu": False}, "valeu"),
        ("/runs/{run}/comments", {"text": "Hi", "posts": "p1"}, "posts"),
        ("/runs/{run}/close", {"force": True}, "force"),
        ("/projects/default/invitations", {"role": "viewer", "uses": 5}, "uses"),
        (
            "/projects/default/label-sets",
            {"name": "A", "labels": [{"name": "B", "hint": ""}]},
            "labels[0].hint",
        ),
    ],
)
def test_unknown_fields_are_refused(run, user, path, body, field):
    refused = Api(user).post(path.format(run=run.id), body)
    assert refused.status_code == 400
    assert [problem["field"] for problem in refused.json()["problems"]] == [field]
