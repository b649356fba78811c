"""What a run's pages say is true, and can be told apart."""

import re

import pytest
from django.utils.html import strip_tags

from boards.writer import write
from runs.engine.driving import drive
from runs.record.awaited import waiting_sentence
from runs.search.marks import with_terms_marked
from runs.search.query import parse
from runs.starting.actions import close_as_owner, intervene
from tests.pages.boards import debate, open_run, say
from tests.replay.support import replayed
from tests.support.goals import driven
from tests.support.model_server import HANG, ModelServer
from tests.support.processes import eventually
from tests.support.runs import external, finished_run, new_run, script

PLAN = "Move the whole queue to PostgreSQL, and do it "


def words_on(client, run, path=""):
    return " ".join(strip_tags(client.get(run.get_absolute_url() + path).text).split())


def test_claims_are_marked_and_may_outnumber_what_is_needed(signed_in, user):
    run = new_run(external("ann"), external("bob"), mode="goal")
    say(run, ("ann", "Nearly DONE"), ("ann", "DONE"), ("bob", "DONE"))
    intervene(run, {"kind": "tell", "text": "DONE"}, by=user)
    with write(run.id) as board:
        assert board.state.confirmed == {"ann", "bob"}
    assert drive(run)
    page = signed_in.get(run.get_absolute_url())
    assert [card.claims_completion for card in page.context["cards"]] == [False, True, True, False]
    assert page.text.count("Claims completion") == 2
    assert "Claims2, with 1 needed" in words_on(signed_in, run)


def test_the_outcome_names_whoever_closed_it(signed_in, make_user):
    run = open_run()
    close_as_owner(run, by=make_user("bo"))
    assert "Closed by bo." in words_on(signed_in, run)


def test_a_round_says_whom_it_waits_for(transactional_db, signed_in, user):
    with ModelServer(lambda call: HANG) as models:
        run = new_run(script("ann", "VOTE: Go"), models.member("bob"), external("cy"), external("dee"))
        with driven(run):
            eventually(lambda: "Waiting for bob, cy and dee." in words_on(signed_in, run))
            say(run, ("cy", "VOTE: Go", {"kind": "result"}), ("dee", "Let me think."))
            assert "Waiting for bob and dee." in words_on(signed_in, run, "votes/")
            close_as_owner(run, by=user)
    assert "Waiting for" not in words_on(signed_in, run)
    assert waiting_sentence(list("abcdefgh")) == "Waiting for a, b, c, d, e, f and 2 more."


def test_a_fork_says_who_wrote_the_kept_rounds_and_keeps_its_tab(signed_in):
    with ModelServer() as models:
        source = finished_run(models.member("ann"), script("bob", "VOTE: C", "VOTE: C"), rounds=2)
        fork = replayed(source, {"ann": {"model": "larger"}}, from_round=2)
    assert "larger was ann before round 2" in words_on(signed_in, fork)
    for tab in ("", "votes/", "comparison/"):
        assert "comparison" in signed_in.get(fork.get_absolute_url() + tab).context["tabs"]
    assert "comparison" not in signed_in.get(source.get_absolute_url()).context["tabs"]


def test_options_that_differ_only_at_their_end_can_be_told_apart(signed_in):
    now, later = PLAN + "now", PLAN + "later"
    members = script("ann", f"VOTE: {now}", f"VOTE: {now}"), script("bob", f"VOTE: {later}", f"VOTE: {now}")
    run = finished_run(*members, vote={"options": [now, later]})
    assert f"Changed: {later} → {now}" in words_on(signed_in, run)
    votes = signed_in.get(run.get_absolute_url() + "votes/").text
    for part in ('<table class="vote-grid">.*?</table>', '<ul class="legend.*?</ul>'):
        shown = strip_tags(re.search(part, votes, re.DOTALL)[0])
        assert now in shown
        assert later in shown


def test_a_hit_opens_with_its_phrase_marked_and_authors_are_found_in_any_case(signed_in):
    debate()
    say(open_run("Ann"), ("Ann", "It starts fast, too."))
    found = signed_in.get("/search/", {"q": '"starts fast"', "member": "ANN"})
    assert [hit.post.author for hit in found.context["results"].hits] == ["Ann", "ann"]
    assert set(found.context["authors"]) == {"Ann", "ann", "bob"}
    link = re.findall(r'class="hit" href="(.+?)#found"', found.text)[-1]
    assert re.findall(r'class="found">(.+?)<', signed_in.get(link).text) == ["starts ", "fast"]


@pytest.mark.parametrize("query", ["amp", "lt", "title", "-b"])
def test_marks_never_enter_tags_or_entities(query):
    html = '<p title="x">a &amp; &lt;b&gt;</p>'
    assert with_terms_marked(html, parse(query)) == html
