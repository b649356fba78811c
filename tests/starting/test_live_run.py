"""Closing, intervening, seats and keys, from the run's page."""

import pytest

from boards.reading import all_posts, records
from boards.tokens import find_token, issue_member_token
from boards.writer import write
from runs.engine.driving import drive
from runs.engine.lifecycle import external_tokens
from runs.record.verification import verify_run
from runs.starting.actions import intervene
from tests.support.api import Api
from tests.support.runs import external, new_run, script
from tests.support.trail import events


@pytest.fixture
def run(project):
    members = external("ann"), external("b/b")
    return new_run(*members, mode="open", until=["agreed", "said DONE"], keys=["a.py", "b.py", "c.py"])


def test_closing_twice_closes_once(signed_in, run):
    for _ in range(2):
        assert signed_in.post(f"/runs/{run.id}/close/").url == run.get_absolute_url()
    run.refresh_from_db()
    assert (run.end_reason, list(records(run.id))[-1].data["by"]) == ("owner", "ada")
    assert [event.actor for event in events("run_closed")] == ["ada"]
    assert verify_run(run).ok


def test_only_runners_are_offered_the_controls(client, make_user, run):
    for role, offered in (("reviewer", False), ("runner", True)):
        client.force_login(make_user(role, role))
        text = client.get(run.get_absolute_url()).text
        assert {f"/{path}/" in text for path in ("close", "intervene", "share", "copy")} == {offered}


@pytest.mark.parametrize("text", ["VOTE: Go", "DONE"])
def test_a_persons_post_is_marked_and_is_neither_vote_nor_claim(signed_in, run, text):
    response = signed_in.post(f"/runs/{run.id}/intervene/", {"kind": "result", "text": text, "from": "ann"})
    assert response.url.endswith("#p1")
    (post,) = all_posts(run.id)
    run.refresh_from_db()
    assert (post.author, post.text, post.vote, run.closed) == ("person:ada", text, None, False)


@pytest.mark.parametrize(
    ("fields", "beside"),
    [
        ({"text": "x" * 2001}, "text"),
        ({"to": "nobody"}, "to"),
        ({"re": "p9"}, "re"),
        ({"kind": "shout"}, "__all__"),
    ],
)
def test_a_refused_post_comes_back_with_its_text(signed_in, run, fields, beside):
    draft = {"kind": "tell", "text": "Mind the tests.", **fields}
    response = signed_in.post(f"/runs/{run.id}/intervene/", draft)
    assert list(response.context["form"].errors) == [beside]
    assert draft["text"] in response.text
    assert not all_posts(run.id)


def test_a_new_token_ends_the_old_one(user, run):
    old, api = external_tokens(run)["b/b"], Api(user)
    new = api.post(f"/runs/{run.id}/tokens", {"member": "b/b"}).json()["token"]
    assert (find_token(old), find_token(new).member) == (None, "b/b")
    assert api.delete(f"/runs/{run.id}/tokens/b/b").status_code == 204
    assert find_token(new) is None
    listed = api.get(f"/runs/{run.id}/tokens").json()
    assert {seat["member"]: seat["revoked"] for seat in listed} == {"ann": False, "b/b": True}
    assert [len(events(action)) for action in ("token_created", "token_revoked")] == [1, 2]


def test_nobody_gets_a_token_for_a_member_that_is_driven_or_was_never_seated(user):
    run = new_run(script("ann", "Hi"), external("bob"))
    issue_member_token(run.id, "ann")
    for name in ("ann", "bob", "runner"):
        assert Api(user).post(f"/runs/{run.id}/tokens", {"member": name}).status_code == 404


def test_an_open_run_without_a_roster_takes_seats(signed_in):
    path = f"/runs/{new_run(mode='open').id}/seats/"
    ((name, token, configuration),) = signed_in.post(path, {"name": "zed"}).context["issued"]
    assert find_token(token).member == name == "zed"
    assert f"Bearer {token}" in configuration
    assert "already has a seat" in signed_in.post(path, {"name": "Zed"}).text


def test_who_holds_what(user, run):
    with write(run.id) as board:
        board.take("ann", "b.py")
        board.take("b/b", "b.py")
        board.take("b/b", "c.py")
        board.post("b/b", {"kind": "claim", "text": "a.py"})
        board.drop("b/b", "failed")
    assert Api(user).get(f"/runs/{run.id}/keys").json() == [
        {"key": "b.py", "holder": "ann", "post": "p1", "forced": False},
        {"key": "a.py", "holder": None, "post": None, "forced": False},
        {"key": "c.py", "holder": None, "post": "p4", "forced": True},
    ]


@pytest.mark.parametrize("mode", ["swarm", "goal", "meeting"])
def test_a_driven_run_carries_on_past_an_intervention(user, mode):
    run = new_run(*(script(name, "VOTE: Go", "DONE") for name in ("ann", "bob")), mode=mode)
    assert intervene(run, {"kind": "tell", "text": "Mind the tests."}, by=user).ok
    assert drive(run)
    run.refresh_from_db()
    assert run.end_reason == {"swarm": "agreed", "goal": "done", "meeting": "rounds"}[mode]
    assert verify_run(run).ok
