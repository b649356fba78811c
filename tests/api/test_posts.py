import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from boards.handle import BoardHandle
from boards.writer import write
from runs.api import post_views
from runs.api.commits import CommitQueue
from runs.api.models import Receipt
from runs.models import Run
from tests.support.api import Api
from tests.support.site import ROOM, bearer, open_spec, tell


@pytest.fixture
def start(user):
    """Gives the path of a new run's posts, and a client for a person and for each member."""

    def start(*names, **fields):
        person = Api(user)
        run = person.post("/runs", open_spec(*names, **fields)).json()
        return f"/runs/{run['id']}/posts", person, *map(Api, run["tokens"].values())

    return start


def texts(response):
    return [post["text"] for post in response.json()["posts"]]


def test_a_post_is_stamped_and_a_refusal_is_a_422(start):
    posts, _, ann, bob = start("ann", "bob")
    first = ann.post(posts, {"kind": "ask", "text": " Why? "})
    assert (first.status_code, first.json()["post"]["text"]) == (201, "Why?")
    assert bob.post(posts, tell("Because.", re="p1")).json()["post"]["re"] == {"id": "p1", "from": "ann"}
    refused = bob.post(posts, tell("Because."))
    assert (refused.status_code, refused.json()["code"], refused.json()["earlier"]) == (
        422,
        "duplicate",
        "p2",
    )


def test_a_batch_has_an_outcome_for_each_draft_in_order(start):
    posts, person, ann = start("ann")
    batch = ann.post(posts, [tell("a"), tell(""), 7, tell("b", re="p1")])
    assert [each.get("code") or each["post"]["id"] for each in batch.json()] == [
        "p1",
        "empty",
        "invalid",
        "p2",
    ]
    assert ann.post(posts, [tell("c")] * 1001).json()["code"] == "too_large"
    assert texts(person.get(posts)) == ["a", "b"]


def test_a_person_posts_as_an_intervention_that_is_no_vote(start, make_user):
    posts, person, _ = start("ann", until=["agreed"])
    vote = {"kind": "result", "text": "VOTE: Go"}
    assert person.post(posts, vote).json()["post"]["from"] == "person:ada"
    assert person.get(posts.removesuffix("/posts")).json()["votes"] == {}
    assert Api(make_user("vi", "reviewer")).post(posts, vote).status_code == 403


@pytest.mark.parametrize("body", [tell("once"), tell(""), [tell("a"), tell("a"), tell("b")]])
def test_a_retry_gets_the_first_reply_even_after_the_close(start, body):
    posts, person, ann = start("ann")
    first = ann.post(posts, body, headers={"Idempotency-Key": "k"})
    person.post(posts.replace("posts", "close"))
    again = ann.post(posts, body, headers={"Idempotency-Key": "k"})
    assert (again.status_code, again.content) == (first.status_code, first.content)


def test_an_idempotency_key_belongs_to_one_member_and_one_request(start):
    posts, person, ann, bob = start("ann", "bob")
    key = {"Idempotency-Key": "k"}
    seq = ann.post(posts, tell("sk-leaked"), headers=key).json()["head"]["seq"]
    assert ann.post(posts, tell("other"), headers=key).json()["code"] == "key_reused"
    assert bob.post(posts, tell("other"), headers=key).json()["post"]["from"] == "bob"
    with write(posts.split("/")[2]) as board:
        board.append("withheld", {"seqs": [seq]})
    assert ann.post(posts, tell("sk-leaked"), headers=key).json()["post"]["text"] == "[withheld]"
    assert texts(person.get(posts)) == ["[withheld]", "other"]


def test_a_flood_of_refusals_stops_growing_the_database(start):
    posts, person, ann = start("ann", limits={"max_refusals": 5})
    for number in range(20):
        refusals = ann.post(posts, [tell("")] * 3, headers={"Idempotency-Key": str(number)}).json()
        assert {refusal["code"] for refusal in refusals} == {"empty"}
    assert len(person.get(posts.replace("posts", "entries?type=refusal")).json()["entries"]) == 5
    assert Receipt.objects.count() == 2


def test_paging_skips_nothing_and_a_bad_cursor_is_an_error(start):
    posts, _, ann, bob = start("ann", "bob")
    ann.post(posts, [tell(str(number)) for number in range(5)])
    assert bob.get(f"{posts}?limit=0").json() == {"posts": [], "cursor": 0, "waiting": 5}
    page = bob.get(f"{posts}?limit=2&cursor=").json()
    assert page["waiting"] == 3
    assert texts(bob.get(f"{posts}?cursor={page['cursor']}")) == ["2", "3", "4"]
    for query, code in (("cursor=6", "bad_cursor"), ("cursor=x", "bad_cursor"), ("limit=10001", "invalid")):
        assert bob.get(f"{posts}?{query}").json()["code"] == code


def test_a_page_of_long_posts_ends_early_and_says_what_waits(start, monkeypatch):
    monkeypatch.setattr(post_views, "PAGE_CHARS", 250)
    posts, person, ann, bob = start("ann", "bob")
    ann.post(posts, [tell(letter * 100) for letter in "abcde"])
    for reader in (person, bob):
        page = reader.get(posts).json()
        assert (len(page["posts"]), page["cursor"], page["waiting"]) == (2, 2, 3)


def test_one_failing_write_does_not_fail_those_committed_with_it(start):
    run = Run.objects.get(pk=start("ann")[0].split("/")[2])
    line = CommitQueue(run)
    first = line.join(lambda run, board: board.post("ann", tell("a")))
    failing = line.join(lambda run, board: board.post("ann", tell("b")) and 1 / 0)
    last = line.join(lambda run, board: board.post("ann", tell("c")))
    line.serve()
    assert (first.result().post.id, last.result().post.id) == ("p1", "p2")
    assert isinstance(failing.exception(), ZeroDivisionError)
    assert [post.text for post in BoardHandle(run.id).all()] == ["a", "c"]


def at_once(action, items):
    ready = Barrier(len(items))
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(lambda item: ready.wait() * 0 or action(item), items))


def test_of_twenty_members_that_take_one_key_at_once_exactly_one_gets_it(site):
    names = [f"m{number}" for number in range(20)]
    run = site.start(*names)

    def take(name):
        if int(name[1:]) % 2:
            return site.post(run, name, {"key": "parser"}, "take").json()
        with site.socket(run, name) as socket:
            socket.send(json.dumps({"take": "parser"}))
            return next(frame["outcome"] for frame in map(json.loads, socket) if "outcome" in frame)

    outcomes = at_once(take, names)
    (winner,) = [outcome["post"]["from"] for outcome in outcomes if outcome["ok"]]
    assert [outcome["holder"] for outcome in outcomes if not outcome["ok"]] == [winner] * 19
    loser = next(name for name in names if name != winner)
    assert site.post(run, loser, {"key": "parser"}, "release").json()["code"] == "not_holder"
    assert site.post(run, winner, {"key": "parser"}, "release").status_code == 200
    assert site.post(run, loser, {"key": "parser"}, "take").status_code == 200


def test_retries_that_race_store_one_post(site):
    run = site.start("ann")
    headers = {**bearer(run["tokens"]["ann"]), "Idempotency-Key": "k"}
    path = f"/runs/{run['id']}/posts"
    replies = at_once(lambda _: site.http.post(path, json=tell("hi"), headers=headers), range(8))
    assert len({(reply.status_code, reply.text) for reply in replies}) == 1
    assert replies[0].status_code == 201


def test_long_polls_hold_no_thread_and_end_at_the_first_post_they_may_see(site):
    run = site.start("ann", "bob", "cy", limits=ROOM)
    path, headers = f"/runs/{run['id']}/posts", bearer(run["tokens"]["bob"])
    assert site.http.get(f"{path}?wait=0.05", headers=headers).json()["posts"] == []
    with ThreadPoolExecutor(40) as pool:
        polls = [pool.submit(site.http.get, f"{path}?wait=80", headers=headers) for _ in range(40)]
        for number in range(20):
            site.post(run, "ann", tell(f"mail {number}", to="cy"))
        BoardHandle(run["id"]).post("ann", tell("news"))
        assert [texts(poll.result()) for poll in polls] == [["news"]] * 40


def test_a_long_poll_ends_at_a_close_or_a_round_it_does_not_know(site):
    run = site.start("ann", "bob", mode="swarm", peers=False)
    path, headers = f"/runs/{run['id']}/posts?wait=200", bearer(run["tokens"]["ann"])
    assert site.http.get(f"{path}&round=0", headers=headers).json()["round"] == 1
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(site.http.get, path, headers=headers)
        site.http.post(f"/runs/{run['id']}/close")
        assert poll.result().json()["closed"]
