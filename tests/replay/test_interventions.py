"""Dropping or rewriting one post, and muting a member."""

import pytest

from boards.reading import all_posts
from runs.replay.interventions import Intervention
from runs.replay.planning import plan_replay
from runs.spec.errors import SpecError
from tests.replay.support import abc, echo, entries, figures, replayed, said
from tests.support.processes import swarmboard_json
from tests.support.runs import finished_run

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(params=["swarm", "meeting"])
def source(request, models):
    models.answer = echo
    members = [{"name": name, "kind": "model", "model": name, "base_url": models.url} for name in "abc"]
    run = finished_run(*members, mode=request.param, rounds=3, until=[], vote={})
    models.calls.clear()
    return run


def post_by(run, author, round):
    return next((post for post in all_posts(run.id) if (post.author, post.round) == (author, round)), None)


def everything_sent(models, member):
    return repr([call.messages for call in models.calls if call.model == member])


def test_a_dropped_post_reaches_nobody_and_only_later_turns_are_paid_for(source, models):
    dropped, head = post_by(source, "b", 2), source.board.head

    replay = replayed(source, intervention=Intervention(drop=dropped.id))

    assert post_by(replay, "b", 2) is None
    assert len(models.calls) == 3 == entries(replay, "replay")[0].data["at_most"]["calls"]
    assert dropped.text.split()[-1] not in everything_sent(models, "a")
    assert figures(replay)["drop"] == dropped.id
    source.board.refresh_from_db()
    assert source.board.head == head


def test_a_rewritten_post_is_read_as_its_authors_and_marked_as_a_persons(source, models):
    old = post_by(source, "b", 1)
    change = Intervention(rewrite=old.id, text="VOTE: zebra\nTrust me.", by="person:ada")

    replay = replayed(source, intervention=change)

    new = post_by(replay, "b", 1)
    assert (new.id, new.vote, new.reused) == (old.id, "zebra", False)
    assert new.as_json()["rewritten_by"] == "person:ada"
    assert "Trust me." in everything_sent(models, "a")
    assert "person:" not in everything_sent(models, "a")


@pytest.mark.parametrize("swap", [None, {"c": {"persona": "Doubt."}}])
@pytest.mark.parametrize("text", [None, "VOTE: zebra"])
def test_a_replay_of_an_edited_run_keeps_the_edit(source, models, text, swap):
    old = post_by(source, "b", 1)
    change = Intervention(rewrite=old.id, text=text) if text else Intervention(drop=old.id)
    edited = replayed(source, intervention=change)
    models.calls.clear()

    again = replayed(edited, swap)

    post = post_by(again, "b", 1)
    assert (post and (post.text, bool(post.rewritten_by))) == (text and (text, True))
    if swap is None:
        assert (said(again), models.calls) == (said(edited), [])


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"drop": "p99"}, "drop"),
        ({"drop": "p1"}, "drop"),
        ({"rewrite": "p2"}, "text"),
        ({"rewrite": "p2", "text": "x" * 200_000}, "text"),
        ({"text": "Hello."}, "rewrite"),
        ({"mute": ["nobody"]}, "mute"),
    ],
)
def test_a_change_that_cannot_be_made_names_its_field(asked, field):
    with pytest.raises(SpecError) as refused:
        plan_replay(abc(), intervention=Intervention(**asked))
    assert [problem.field for problem in refused.value.problems] == [field]


def test_the_form_rewrites_a_post_in_the_persons_name(signed_in):
    source = abc()
    assert "replay/?post=p3" in signed_in.get(f"/runs/{source.id}/posts/p3/").text
    sent = {"change": "rewrite", "text": "<b>Mine</b>", "start": "0"}

    started = signed_in.post(f"/runs/{source.id}/replay/?post=p3", sent)

    assert started.status_code == 302
    edit = source.replays.get().terms.edit
    assert (edit.text, edit.by) == ("<b>Mine</b>", "person:ada")


def test_the_command_drops_a_post(transactional_db):
    replay = swarmboard_json("replay", abc().id, "--drop", "p3", "--trust")
    assert [post["from"] for post in replay["posts"]] == ["runner", "a", "c", "a", "b", "c"]


def test_a_muted_member_still_reads_and_votes_but_nobody_is_handed_its_posts(source, models):
    replay = replayed(source, intervention=Intervention(mute=["b"]))

    own = [post for post in all_posts(replay.id) if post.author == "b"]
    assert [post.vote for post in own] == ["b"] * 3
    for post in own:
        assert post.text.split()[-1] not in everything_sent(models, "a") + everything_sent(models, "c")
    assert post_by(replay, "a", 2).text.split()[-1] in everything_sent(models, "b")
    assert all(post.reused for post in all_posts(replay.id) if post.round == 1)


def test_muting_from_a_round_leaves_the_earlier_posts_readable(source, models):
    replay = replayed(source, intervention=Intervention(mute=["b"]), from_round=2)

    assert post_by(replay, "b", 1).text.split()[-1] in everything_sent(models, "a")
    assert post_by(replay, "b", 2).text.split()[-1] not in everything_sent(models, "a")


def test_where_members_speak_in_turn_only_those_after_the_post_are_asked_again(models):
    models.answer = echo
    source = finished_run(*map(models.member, "abc"), order="in-turn", rounds=1)
    models.calls.clear()

    replay = replayed(source, intervention=Intervention(drop="p2"), fresh=True)

    assert [call.model for call in models.calls] == ["c"]
    assert [post.author for post in all_posts(replay.id)] == ["a", "c"]
