"""A worker of today finishes what 0.1.0 began, and replays what it finished."""

import pytest

from tests.released.stored import EXPERIMENTS, FACTS, POSTS, RUNS, assert_holds
from tests.support.model_server import ModelServer
from tests.support.processes import eventually

UNFINISHED_MODELS = {"live-quick", "live-slow", "queued"}
REPLAYABLE = [name for name, run in RUNS.items() if run["mode"] in ("swarm", "meeting") and run["end_reason"]]


@pytest.fixture(scope="module")
def models():
    with ModelServer(lambda call: "VOTE: Rust\nAfter the upgrade.") as server:
        yield server


@pytest.fixture(scope="module")
def site(archive, models):
    models.calls.clear()
    archive.configure(models, FACTS["models"])
    archive.start_worker()
    return archive


def ended(site, run_id):
    eventually(lambda: site.get(f"/runs/{run_id}")["end_reason"])
    return site.get(f"/runs/{run_id}")


def assert_agrees_on_the_old_chain(site, name):
    run = RUNS[name]
    assert_holds(ended(site, run["id"]), {"end_reason": "agreed", "answer": "rust"})
    assert_holds(site.posts(run["id"])[: run["post_count"]], POSTS[name])
    assert site.get(f"/runs/{run['id']}/verify?head={run['head']['hash']}")["ok"]


def assert_finishes(site, name):
    before = EXPERIMENTS[name]
    path = f"/experiments/{before['id']}"
    eventually(lambda: site.get(path)["status"] != "running")
    whole = {"status": "finished", "finished": before["planned"], "design_hash": before["design_hash"]}
    assert_holds(site.get(path), whole)
    cells, kept = site.get(f"{path}/runs")["results"], before["finished"]
    assert_holds(cells[:kept], FACTS["cells"][name][:kept])
    assert not any(cell["failed"] for cell in cells)
    assert site.get(f"{path}/audit")["ok"]


def test_the_live_swarm_makes_only_the_call_that_was_in_flight(site, models):
    assert_agrees_on_the_old_chain(site, "live swarm")
    assert not models.calls_to("live-quick")
    [call] = models.calls_to("live-slow")
    assert {"role": "assistant", "content": "VOTE: Go\nFirst round."} in call.messages


def test_the_live_open_run_knows_a_retry_and_takes_the_last_vote(site):
    path, tokens, receipt = f"/runs/{RUNS['live open']['id']}", FACTS["member_tokens"], FACTS["receipt"]
    retried = site.post(f"{path}/posts", receipt["draft"], token=tokens["ann"], headers=receipt["headers"])
    assert_holds(retried, receipt["reply"])
    taken = site.request("POST", f"{path}/take", json={"key": "notes"}, token=tokens["bob"])
    assert taken.json()["code"] == "key_held"
    site.post(f"{path}/posts", receipt["draft"], token=tokens["bob"])
    assert_agrees_on_the_old_chain(site, "live open")


def test_the_queued_run_is_driven(site):
    assert_agrees_on_the_old_chain(site, "queued")


def test_the_queued_import_is_read(site):
    [run_id] = site.get(f"/imports/{FACTS['queued_import']}?wait=30")["runs"]
    assert_holds(site.get(f"/runs/{run_id}"), {"name": "figs", "post_count": 4})


def test_the_queued_experiment_is_run(site):
    assert_finishes(site, "queued")


def test_the_half_finished_experiment_resumes(site):
    site.post(f"/experiments/{EXPERIMENTS['half finished']['id']}/resume", {"budget": "1m"})
    assert_finishes(site, "half finished")


@pytest.mark.parametrize("name", REPLAYABLE)
def test_a_replay_with_no_swap_calls_no_model_and_gives_the_same_posts_and_votes(site, models, name):
    source = RUNS[name]
    replay = ended(site, site.post(f"/runs/{source['id']}/replay", {})["id"])

    assert {call.model for call in models.calls} <= UNFINISHED_MODELS
    assert (replay["replay"]["ran"], replay["usage"]["tokens"]) == (0, 0)
    same = ("end_reason", "rounds", "answer", "converged", "correct", "votes", "vote_history", "unparsed")
    # The source lost a turn to a 503. Its stored verdict stands, but a run made now is spoiled by that.
    is_spoiled = name == "failed turn"
    verdict = {"converged": None, "correct": None} if is_spoiled else {}
    assert_holds(replay, {field: source[field] for field in same} | verdict | {"spoiled": is_spoiled})
    posts = [{key: post[key] for key in post.keys() - {"at", "reused"}} for post in POSTS[name]]
    assert_holds(site.posts(replay["id"]), posts)
    assert site.get(f"/runs/{replay['id']}/verify")["ok"]
