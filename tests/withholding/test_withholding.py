import re

import pytest

from boards.models import Project
from boards.posts import Posted
from boards.reading import all_posts, records
from boards.writer import write
from runs.audit.models import AuditEvent
from runs.engine.lifecycle import close_run
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.verification import verify_run
from runs.review.comments import add_comment
from tests.pages.boards import open_run, say
from tests.support.api import Api

pytestmark = pytest.mark.django_db
KEY = "sk-test-4f9a8b7c6d5e4f3a"
LEAK = f"VOTE: Rust\nI signed in with {KEY} and it worked."


@pytest.fixture
def run():
    run = open_run()
    with write(run.id) as board:
        reply = board.append("turn", {"member": "ann"}, {"reply": LEAK})
        board.post("ann", {"kind": "result", "text": LEAK}, turn=reply.seq)
    close_run(run)
    return run


def withhold(user, run, post="p1", **more):
    return Api(user).post(f"/runs/{run.id}/posts/{post}/withhold", {"reason": "A key", **more})


def places(user, run, **body):
    return Api(user).post(f"/runs/{run.id}/posts/p1/occurrences", body).json()["elsewhere"]


def test_a_post_goes_with_its_reply_and_the_outcome_stays(run, user, signed_in):
    before, post = run_json(run), all_posts(run.id)[0]
    answer = withhold(user, run).json()
    assert [each["seq"] for each in answer["withheld"]] == [post.turn, post.seq]
    assert answer["elsewhere"] == []
    assert not any(KEY in str(record) for record in records(run.id))
    assert verify_run(run, before["head"]["hash"]).after_saved_head == 1
    run.refresh_from_db()
    assert {**run_json(run), "head": None} == {**before, "head": None}
    event = AuditEvent.objects.get(action="withheld")
    assert (event.actor, event.run, event.details["reason"]) == ("ada", run.id, "A key")
    assert "Withheld by ada: A key" in signed_in.get(f"{run.get_absolute_url()}posts/p1/").text
    assert withhold(user, run).json()["withheld"] == []


@pytest.mark.parametrize("reason", ["", " ", "x" * 501, f"It says {KEY.upper()}"])
def test_a_reason_is_needed_and_may_not_repeat_the_secret(run, user, reason):
    assert withhold(user, run, reason=reason).json()["problems"][0]["field"] == "reason"
    assert not all_posts(run.id)[0].withheld


def test_only_an_admin_may(run, make_user):
    runner = make_user("ru", "runner")
    assert withhold(runner, run).status_code == 403
    assert Api(runner).post(f"/runs/{run.id}/posts/p1/occurrences", {}).status_code == 403


def test_copies_are_listed_and_can_go_too(user):
    run, other = open_run(), open_run()
    say(run, ("ann", LEAK), ("bob", f"Ann, is {KEY.upper()} yours?"), ("bob", "Unrelated"))
    say(other, ("ann", f"key={KEY}"))
    with write(run.id) as board:
        board.post("bob", {"kind": "tell", "text": f"Try {KEY}", "to": "nobody"})
        board.append("turn", {"member": "bob"}, {"reply": "Hm", "reasoning": f'"\\n{KEY}"'})
        board.append("check", {}, {"output": f"401 for {KEY}"})
    add_comment(run, f"Revoke {KEY}!", by=user)

    found = withhold(user, run).json()["elsewhere"]
    kinds = ["post p2", "refused post", "raw reply", "verifier's output", "post p1", "comment"]
    assert [place["what"] for place in found] == kinds
    assert all(place["sure"] for place in found)
    also = [{"run": place["run"], "seq": place["seq"]} for place in found if not place["obstacle"]]
    assert [place["what"] for place in withhold(user, run, also=also).json()["elsewhere"]] == ["comment"]
    assert [post.withheld for post in all_posts(run.id) + all_posts(other.id)] == [True, True, False, True]


def test_a_quoted_sentence_is_listed_but_not_taken_for_certain(user):
    run = open_run()
    say(run, ("ann", "Hello. The patient lives at the old mill. Her word is hunter."))
    say(run, ("bob", "> the patient lives at\nthe old mill"), ("bob", "Hello. Is it Hunter?"))
    assert [(place["what"], place["sure"]) for place in places(user, run)] == [("post p2", False)]
    assert [(place["what"], place["sure"]) for place in places(user, run, words="hunter")] == [
        ("post p3", True)
    ]


def test_what_cannot_be_withheld_is_said(user):
    vote = {"options": [KEY, "Go"]}
    run = open_run("ann", f"bob-{KEY}", goal=f"Sign in with {KEY}.", vote=vote)
    say(run, ("ann", f"VOTE: {KEY}", {"kind": "result"}))
    obstacles = {place["what"]: place["obstacle"] for place in places(user, run)}
    assert obstacles.pop("goal in the spec") == ""
    assert "name cannot be withheld" in obstacles.pop("name in spec")
    assert "Close the run first" in obstacles.pop("vote.options[0] in the spec")
    refused = Api(user).post(
        f"/runs/{run.id}/entries/2/withhold", {"reason": "Why", "fields": ["/spec/vote/options/0"]}
    )
    assert "Close the run first" in refused.json()["error"]
    close_run(run)
    assert {place["obstacle"] for place in places(user, run) if "name" not in place["what"]} == {""}


@pytest.mark.parametrize(
    "said",
    [
        "I called https://rpc.example.org/v2/aB3dE5fG7hJ9kL1mN3pQ5rS7 and it worked",
        "https://example.org/hook?next=%2Fa%3FaB3dE5fG7hJ9kL1mN3pQ5rS7&x=1",
        "See /keys/live-aB3dE5fG7hJ9kL1mN3pQ5rS7/raw",
    ],
)
def test_a_key_inside_an_address_is_a_key(user, said):
    run = open_run()
    say(run, ("ann", said), ("bob", "Ann, aB3dE5fG7hJ9kL1mN3pQ5rS7 is your key, rotate it"))
    assert [(place["what"], place["sure"]) for place in places(user, run)] == [("post p2", True)]
    assert withhold(user, run, reason="It has aB3dE5fG7hJ9kL1mN3pQ5rS7").status_code == 400


@pytest.mark.parametrize("words", [KEY, 'Пароль "тайна"', "密码 秘密", "100%_\\ sure"])
def test_any_text_of_any_other_run_is_searched(run, user, words):
    other = open_run()
    with write(other.id) as board:
        board.declare(Posted(1, "ann", "tell", "Nothing here"), extra=f"note: {words.upper()}")
        board.append("turn", {"member": "bob"}, {"reply": words.replace(" ", "\n")})
    found = places(user, run, words=words)
    assert [place["what"] for place in found if place["run"] == other.id] == ["post p1", "raw reply"]


def test_what_was_not_searched_is_said(user):
    run = open_run()
    say(run, ("ann", " ".join(f"key{number:016}" for number in range(300))))
    answer = Api(user).post(f"/runs/{run.id}/posts/p1/occurrences", {}).json()
    assert answer["elsewhere"] == []
    assert "Only the first 200 of its 302" in answer["not_searched"][0]


def test_a_long_vote_goes_with_the_last_post_that_shows_it(user):
    run, vote = open_run("ann", "bob", "cy"), "the blue ocean strategy"
    say(run, *((name, f"VOTE: {vote}", {"kind": "result"}) for name in ("ann", "bob")))
    say(run, ("cy", "VOTE: 42", {"kind": "result"}))
    withhold(user, run, "p1"), withhold(user, run, "p3")
    assert [(post.vote, post.withheld) for post in all_posts(run.id)] == [
        (vote, True),
        (vote, False),
        ("42", True),
    ]
    withhold(user, run, "p2")
    assert [post.vote for post in all_posts(run.id)] == ["withheld #1", "withheld #1", "42"]
    withhold(user, run, "p3", fields=["/vote"])
    assert all_posts(run.id)[2].vote == "withheld #2"


def test_the_page_ticks_only_the_field_with_the_key(user, signed_in):
    run = open_run(members=[{"name": "ann", "kind": "external", "persona": f"Use {KEY}."}])
    path = f"{run.get_absolute_url()}entries/2/withhold/"
    ticked = re.findall(r'name="fields" value="(\S+)" checked', signed_in.get(path).text)
    assert ticked == ["/spec/members/0/persona"]
    html = signed_in.post(
        path, {"withhold": "", "choosing": "", "reason": "A key", "fields": ticked}, follow=True
    ).text
    assert KEY not in html
    assert " checked" not in html
    run = Run.objects.get(pk=run.pk)
    assert (run.goal, run.spec.members[0].persona) == ("Pick a language.", "[withheld]")


def test_other_projects_keep_their_own_gate(run, user):
    hidden, viewed = (Project.objects.create(slug=slug, name=slug) for slug in ("hidden", "viewed"))
    viewed.memberships.create(user=user, role="viewer")
    copies = [open_run(project=project) for project in (hidden, viewed)]
    seqs = [say(copy, ("ann", KEY)).seq for copy in copies]
    assert [(place["run"], place["obstacle"]) for place in places(user, run)] == [
        (copies[1].id, "Ask an admin of project viewed.")
    ]
    for copy, seq, status in zip(copies, seqs, (400, 403), strict=True):
        assert withhold(user, run, also=[{"run": copy.id, "seq": seq}]).status_code == status
    assert not all_posts(run.id)[0].withheld


@pytest.mark.parametrize("place", ["posts/p9", "posts/x", "entries/1", "entries/0", f"entries/{'9' * 30}"])
def test_only_a_text_can_be_withheld(run, user, place):
    assert Api(user).post(f"/runs/{run.id}/{place}/withhold", {"reason": "Why"}).status_code == 404


def test_the_page(user, signed_in):
    run = open_run()
    copy = say(run, ("ann", LEAK), ("bob", f"Is {KEY} yours?"))
    path, ticked = f"{run.get_absolute_url()}posts/p1/withhold/", f"{run.id}:{copy.seq}"
    assert f'value="{ticked}" checked' in signed_in.get(path).text
    assert "Nowhere in this run" in signed_in.post(path, {"words": "zebra"}).text
    refused = signed_in.post(path, {"withhold": "", "reason": KEY, "also": ticked}).text
    assert "Others will read the reason" in refused
    assert f'value="{ticked}" checked' in refused
    assert not any(post.withheld for post in all_posts(run.id))
    html = signed_in.post(path, {"withhold": "", "reason": "A key", "also": ticked}, follow=True).text
    assert "Withheld 2 texts." in html
    assert KEY not in html
