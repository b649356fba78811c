import pytest

from boards.reading import all_posts
from boards.writer import write
from runs.engine.driving import drive
from runs.record.results import outcome_sentence
from tests.replay.support import abc, entries, quoter, replayed, said
from tests.support.model_server import LONG_OUTAGE, Says, in_turn
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db


def meeting(*members, **fields):
    return finished_run(*members, mode="meeting", **fields)


def test_the_goal_is_the_seed_and_the_caps_grow_to_fit():
    run = abc(rounds=70)
    posts = all_posts(run.id)
    assert (run.end_reason, run.converged, len(posts)) == ("rounds", None, 211)
    assert (posts[0].author, posts[0].text) == ("runner", "Pick a language.")


def test_posts_are_in_roster_order_whoever_finishes_first():
    slow = {"name": "slow", "kind": "simulated", "pace": 0.1}
    run = meeting(slow, script("quick", "Here."), rounds=1)
    assert [post.author for post in all_posts(run.id)] == ["runner", "slow", "quick"]


def test_a_member_may_repeat_itself_and_takes_no_keys():
    run = meeting(script("a", "Same.", "TAKE: file\nSame."), rounds=2)
    assert [post.text for post in all_posts(run.id)][1:] == ["Same.", "Same."]


def test_a_model_hears_its_own_words_and_only_the_round_before(models):
    models.answer = in_turn("One.", "Two.", "Three.")
    meeting(models.member("ann"), script("bob", "TO: bob\nPrivate.", "Public."))
    first, second, third = (call.messages[-1]["content"] for call in models.calls)
    assert first.count("Pick a language.") == 1
    assert [text in second for text in ("[p2] ann", "Private.", "Pick a language.")] == [True, False, False]
    assert [text in third for text in ("Two.", "Public.", "One.")] == [True, True, False]


def test_a_model_with_tools_writes_several_posts_in_a_turn(models):
    posts = [("post", {"kind": "tell", "text": text, "re": "p1", "to": ""}) for text in ("One.", "Two.")]
    models.answer = in_turn(Says(tools=[("read", {}), *posts]), "I have posted.")
    run = meeting(models.member("ann", tools=True), quoter("b"), rounds=1)
    assert [(p.text, p.re_number) for p in all_posts(run.id)[1:3]] == [("One.", 1), ("Two.", 1)]
    assert run.board.post_count == 4
    assert "when the round ends" in models.calls[1].messages[-1]["content"]
    assert said(replayed(run)) == said(run) == said(replayed(run, {"b": {"persona": "Unused."}}))


def test_a_model_is_asked_again_for_a_missing_vote_and_agreement_ends_the_meeting(models):
    models.answer = in_turn("Hello.", "VOTE: Go")
    run = meeting(models.member("ann"), script("bob", "VOTE: Go"), until=["agreed"])
    assert (run.end_reason, run.rounds, run.answer, len(models.calls)) == ("agreed", 1, "go", 2)


def test_a_model_may_shorten_a_post_that_would_break_the_round(models):
    models.answer = in_turn("x" * 50, "Short.")
    run = meeting(models.member("ann"), rounds=1, limits={"max_post_chars": 20})
    assert (run.end_reason, all_posts(run.id)[-1].text) == ("rounds", "Short.")


def test_a_failed_turn_is_offered_its_batch_again(models):
    models.answer = in_turn("One.", LONG_OUTAGE, "Three.")
    meeting(models.member("ann"), script("bob", "First.", "Second."))
    assert all(text in models.calls[-1].messages[-1]["content"] for text in ("First.", "Second."))


@pytest.mark.parametrize(
    ("cap", "limit"), [("max_posts", 4), ("max_posts_per_member", 1), ("max_post_chars", 20)]
)
def test_a_round_that_would_break_a_cap_stores_nothing_and_names_it(cap, limit):
    run = meeting(script("a", "One.", "Two."), script("b", "One.", "x" * 21), limits={cap: limit})
    for each in (run, replayed(run)):
        assert (each.end_reason, len(all_posts(each.id))) == ("board_full", 3)
        assert entries(each, "closed")[0].data["cap"] == cap
        assert f"{cap} is {limit}" in outcome_sentence(each, [])


def test_a_budget_never_leaves_a_round_with_a_voice_missing(models):
    models.answer = lambda call: "Hello."
    run = meeting(*map(models.member, "abc"), until=["budget 100"])
    assert run.end_reason == "budget"
    assert len(all_posts(run.id)) in (1, 4)
    assert said(replayed(run)) == said(run)


def test_a_person_who_posts_before_the_start_is_heard_in_round_2():
    run = new_run(quoter("a"), mode="meeting", rounds=2)
    with write(run.id) as board:
        board.post("person:ada", {"kind": "tell", "text": "Be brief."})
    drive(run)
    assert [post.cites for post in all_posts(run.id)] == [(), (), (1,), (2, 3)]
    assert said(replayed(run, fresh=True)) == said(run)
