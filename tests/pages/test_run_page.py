import re

import pytest

from boards.models import Project
from boards.reading import all_posts
from boards.writer import write
from runs.engine.lifecycle import close_run
from runs.kit.cards import EXCERPT_CHARS, render_posts
from tests.pages.boards import chatter, debate, numbers, open_run, say

pytestmark = pytest.mark.django_db
PATHS = ["", "threads/", "votes/", "posts/p1/"]


@pytest.mark.parametrize("path", PATHS)
def test_every_tab_opens_with_the_goal_and_the_outcome(signed_in, path):
    html = signed_in.get(debate().get_absolute_url() + path).text
    assert "Pick a language." in html
    assert "Agreed on Rust in round 2, at p3. Correct." in html


@pytest.mark.parametrize("path", PATHS)
def test_outsiders_see_nothing(client, make_user, path):
    run = open_run()
    chatter(run, [1])
    assert client.get(run.get_absolute_url() + path).status_code == 302
    client.force_login(make_user("eve", project=Project.objects.create(slug="other", name="Other")))
    assert client.get(run.get_absolute_url() + path).status_code == 404


@pytest.mark.parametrize("path", ["", "threads/", "votes/"])
def test_an_empty_run_says_so(signed_in, path):
    assert re.search("No (posts|threads|votes) yet", signed_in.get(open_run().get_absolute_url() + path).text)


def test_windows_open_where_the_reader_wants_them(signed_in):
    run = open_run()
    chatter(run, range(1, 251))

    def shown(query):
        return numbers(signed_in.get(run.get_absolute_url() + query))

    assert shown("") == list(range(151, 251))
    assert shown("?before=151") == list(range(51, 151))
    assert shown("?after=240") == list(range(241, 251))
    assert shown("?at=p90") == list(range(70, 170))
    assert shown("?at=p3") == list(range(1, 101))
    close_run(run)
    assert shown("") == list(range(1, 101))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("member=bob", [2, 4]),
        ("kind=ask", [2]),
        ("only=mail", [2]),
        ("only=flips", [3]),
        ("only=unparsed", [4]),
        ("member=ann&only=mail", []),
    ],
)
def test_filters(signed_in, query, expected):
    run, result = open_run(), {"kind": "result"}
    say(run, ("ann", "VOTE: a", result), ("bob", "Why?", {"kind": "ask", "to": "ann"}))
    say(run, ("ann", "VOTE: b", result), ("bob", "Unsure", result))
    assert numbers(signed_in.get(f"{run.get_absolute_url()}?{query}")) == expected


@pytest.mark.parametrize("query", ["at=x", "after=-1", "before=1e99", "member=%00", "kind=nope"])
def test_a_bad_parameter_is_named(signed_in, query):
    response = signed_in.get(f"{open_run().get_absolute_url()}?{query}")
    assert f"<code>{query.partition('=')[0]}</code>" in response.text


@pytest.mark.parametrize("path", PATHS)
def test_huge_numbers_are_harmless(signed_in, path):
    run = open_run()
    chatter(run, [1])
    for name in ("after", "before", "round", "page", "columns"):
        assert signed_in.get(run.get_absolute_url() + path, {name: "9" * 30}).status_code == 200


def test_a_frame_holds_what_a_fresh_page_does(signed_in):
    run, result = open_run(), {"kind": "result"}
    say(run, ("ann", "VOTE: a", result), ("ann", "Hm", result), ("ann", "VOTE: b", {**result, "re": "p1"}))
    say(run, ("person:ada", "Stop", {"to": "ann"}), ("runner", "Noted"))
    html = "".join(render_posts(run, [post]) for post in all_posts(run.id))
    assert " ".join(html.split()) in " ".join(signed_in.get(run.get_absolute_url()).text.split())
    for mark in (
        "Changed: a → b",
        "Vote unparsed",
        "re ann p1",
        "Mail to ann",
        "Intervention",
        "Not a member",
    ):
        assert mark in html


def test_a_long_post_is_whole_on_its_own_page(signed_in):
    run = open_run()
    say(run, ("ann", "x" * EXCERPT_CHARS + " the end"))
    assert "Read the other 8 characters" in signed_in.get(run.get_absolute_url()).text
    assert "the end" in signed_in.get(f"{run.get_absolute_url()}posts/p1/").text
    for missing in ("p2", "p0", "one"):
        assert signed_in.get(f"{run.get_absolute_url()}posts/{missing}/").status_code == 404


def test_members_show_what_they_are_doing(signed_in):
    members = [{"name": name, "kind": "script", "replies": ["Hi"]} for name in ("ann", "bob", "cy", "di")]
    run = open_run(mode="goal", members=members)
    with write(run.id) as board:
        for type, member in [("turn_started", "ann"), ("turn_started", "bob"), ("turn", "bob")]:
            board.append(type, {"member": member})
        board.drop("cy", "it failed")
    run.__class__.objects.update(status="running")
    seats = signed_in.get(run.get_absolute_url()).context["seats"]
    assert [seat.state for seat in seats] == ["thinking", "asleep", "dropped", "not started"]


def test_a_thread_a_thousand_deep_is_paged_and_findable(signed_in):
    run = open_run()
    say(run, ("ann", "Root"), *(("bob", f"Reply {n}", {"re": f"p{n}"}) for n in range(1, 1001)))
    response = signed_in.get(f"{run.get_absolute_url()}threads/?at=p1000")
    assert numbers(response) == list(range(901, 1001))
    assert "depth 999" in response.text
    assert "indent-2" not in response.text


def test_votes_mark_flips_and_link_to_posts(signed_in):
    html = signed_in.get(f"{debate().get_absolute_url()}votes/").text
    assert re.search(r'flip" href="[^"]+\?at=p3#p3"[^>]*>⇄ Rust', html)
    assert "still Rust" in html
    assert "Rust \u00d72" in html
    assert "Go \u00d70" in html
