"""All that 0.1.0 stored is still there. No test here changes a run."""

from collections import Counter

import pytest

from tests.released.installation import Installation
from tests.released.stored import (
    EXPERIMENTS,
    FACTS,
    POSTS,
    RESCORED_THEN_WITHHELD,
    RUNS,
    assert_holds,
    unpack,
)


@pytest.fixture(scope="module")
def person(archive):
    with archive.visitor() as visitor:
        archive.sign_in(visitor, "ada", FACTS["password"])
        yield visitor


def assert_verified_with_the_same_heads(site):
    verdicts = site.verdicts()
    assert verdicts.keys() == FACTS["heads"].keys()
    for run_id, verdict in verdicts.items():
        assert_holds(verdict, {"id": run_id, "ok": True, "head": FACTS["heads"][run_id]})


def test_every_run_is_listed_with_its_head(archive):
    assert {run["id"]: run["head"] for run in archive.get("/runs?limit=500")["results"]} == FACTS["heads"]


def test_the_runs_verify_with_the_same_heads(archive):
    assert_verified_with_the_same_heads(archive)


def test_a_rescored_import_verifies_after_a_voting_post_was_withheld(archive):
    run = RUNS[RESCORED_THEN_WITHHELD]
    assert_holds(archive.get(f"/runs/{run['id']}/verify"), {"ok": True, "head": run["head"]})
    shown = archive.get(f"/runs/{run['id']}")
    assert Counter(shown["votes"].values()).most_common(1)[0][0] == shown["answer"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_has_the_same_outcome_votes_and_posts(archive, name):
    run = RUNS[name]
    assert_holds(archive.get(f"/runs/{run['id']}"), run)
    assert_holds(archive.posts(run["id"]), POSTS[name])


@pytest.mark.parametrize("name", RUNS)
def test_a_runs_pages_and_evidence_open_without_withheld_text(archive, person, name):
    run = RUNS[name]
    path = f"/runs/{run['id']}"
    entries = archive.request("GET", f"{path}/entries").raise_for_status()
    assert FACTS["withheld_text"] not in entries.text
    turns = [entry["seq"] for entry in entries.json()["entries"] if entry["type"] == "turn"]
    pages = ["", "threads/", "votes/", "graph/", "evidence/", "review/"]
    pages += [f"posts/{post['id']}/" for post in POSTS[name][:2]]
    pages += [f"evidence/{seq}/" for seq in turns[-2:]]
    pages += ["comparison/"] * ("replay" in run) + ["source/"] * run["imported"]
    for page in pages:
        reply = person.get(f"{path}/{page}")
        assert (reply.status_code, reply.url.path) == (200, f"{path}/{page}")
        assert FACTS["withheld_text"] not in reply.text


@pytest.mark.parametrize("name", ["goal check", "goal judge"])
def test_a_goal_run_still_obeyed_its_policy(archive, name):
    assert archive.get(f"/runs/{RUNS[name]['id']}/goal/audit")["ok"]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_has_the_same_design_and_results(archive, person, name):
    path = f"/experiments/{EXPERIMENTS[name]['id']}"
    assert_holds(archive.get(path), EXPERIMENTS[name])
    assert_holds(archive.get(f"{path}/runs")["results"], FACTS["cells"][name])
    for page in ("", "runs/", "design/"):
        assert person.get(f"{path}/{page}").status_code == 200


def test_the_finished_experiment_passes_its_audit(archive):
    assert archive.get(f"/experiments/{EXPERIMENTS['finished']['id']}/audit")["ok"]


def test_comments_and_labels_are_kept(archive):
    for path, expected in FACTS["review"].items():
        assert_holds(archive.get(path), expected)
    (labels,) = (archive.get(path)["results"] for path in FACTS["review"] if path.endswith("/labels"))
    assert {label["value"] for label in labels} == {True}


def test_search_finds_old_posts_but_not_withheld_ones(archive):
    assert archive.get("/search?q=convinced")["results"]
    assert not archive.get(f"/search?q={FACTS['withheld_text']}")["results"]


def test_tokens_keep_their_owners_and_their_limits(archive):
    for name, token in FACTS["user_tokens"].items():
        assert archive.get("/account", token=token)["username"] == name
    live = f"/runs/{RUNS['live open']['id']}"
    for name, token in FACTS["member_tokens"].items():
        assert archive.get(f"{live}/seat", token=token)["name"] == name
    assert archive.request("POST", f"{live}/close", token=FACTS["user_tokens"]["bo"]).status_code == 403
    assert archive.request("GET", "/account", token=FACTS["revoked_token"]).status_code == 401


def test_the_share_link_opens_its_run(archive):
    with archive.visitor() as stranger:
        assert "It starts fast." not in stranger.get(f"/runs/{RUNS['swarm']['id']}/").text
        assert "It starts fast." in stranger.get(FACTS["share_link"]).text


def test_the_sqlite_archive_moves_to_postgresql(postgresql, tmp_path):
    unpack("data.tar.xz", tmp_path)
    Installation(tmp_path).json("list")  # Opening it brings its schema up to date, which the move requires.
    moved = Installation(tmp_path, postgresql.new_database())
    moved.json("move_to_postgresql")
    assert_verified_with_the_same_heads(moved)
