import pytest

from boards.models import Entry
from boards.reading import all_posts, records
from runs.engine.driving import drive
from tests.replay.support import figures, new_replay, quoter, replayed, said, withhold
from tests.support.model_server import in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
both_modes = pytest.mark.parametrize("mode", ["swarm", "meeting"])
KEY = "sk-leaked-1234"
LEAK = f"VOTE: x\nMy key is {KEY}"


def readable(run):
    return repr([record.texts for record in records(run.id)]) + repr(all_posts(run.id))


def leaky_run(models, mode):
    """ann leaks in round 1, and says the same again in round 2."""
    models.answer = in_turn(ann=[LEAK, LEAK, "VOTE: x\nDone."], bob=["VOTE: y"], other=["VOTE: z"])
    run = finished_run(models.member("ann"), models.member("bob"), mode=mode)
    withhold(run, next(post.number for post in all_posts(run.id) if KEY in post.text))
    models.calls.clear()
    return run


@both_modes
def test_a_withheld_post_keeps_its_place_and_vote_and_is_never_copied(models, mode):
    source = leaky_run(models, mode)
    replay = replayed(source)
    assert [post[:3] + post[4:] for post in said(replay)] == [post[:3] + post[4:] for post in said(source)]
    assert next(post for post in all_posts(replay.id) if post.author == "ann").withheld
    assert KEY not in repr(list(Entry.objects.filter(board_id=replay.id).values_list("body", "texts")))
    assert (models.calls, figures(replay)["different"]) == ([], [])


@both_modes
def test_a_swap_still_reuses_the_withheld_turn_and_shows_it_to_no_model(models, mode):
    replay = replayed(leaky_run(models, mode), {"bob": {"model": "other"}})
    assert len(models.calls_to("ann")) == 2
    assert KEY not in readable(replay) + repr([call.body for call in models.calls])


@both_modes
def test_a_member_that_says_it_again_is_withheld_again_in_any_later_replay(models, mode):
    source = finished_run(script("ann", LEAK), models.member("bob"), mode=mode, rounds=2)
    withhold(source, next(post.number for post in all_posts(source.id) if KEY in post.text))
    models.calls.clear()
    for parent in (source, replayed(source)):
        replay, printed = new_replay(parent, fresh=True), []
        drive(replay, watcher=printed.append)
        assert figures(replay)["ran"] == 4
        assert KEY not in readable(replay) + repr([call.body for call in models.calls])
        assert KEY not in repr([record.texts for record in printed])


def test_withholding_in_the_source_reaches_a_replay_that_is_under_way():
    source = finished_run(script("ann", "Hi.", LEAK), quoter("bob"), mode="meeting")
    replay = new_replay(source)
    drive(replay, watcher=lambda record: record.type == "started" and withhold(source, 4))
    assert KEY not in readable(replay)
    assert said(replay) == said(source)


def test_a_withheld_seed_is_not_posted_again(models):
    source = finished_run(models.member("ann"), mode="meeting", rounds=1, goal=f"Use {KEY}")
    withhold(source, 1)
    replay = replayed(source, fresh=True)
    assert all_posts(replay.id)[0].withheld
    assert KEY not in readable(replay) + repr(models.calls[-1].body)
