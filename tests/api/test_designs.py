"""A design holds for members who come through the API, as the board enforces it."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from runs.engine.driving import drive
from runs.models import Run
from tests.replay.support import replayed, said
from tests.support.site import bearer, receive, tell


def vote(text, **more):
    return {"kind": "result", "text": text, **more}


def read(site, run, member, route="posts", **query):
    headers = bearer(run["tokens"][member])
    return site.http.get(f"/runs/{run['id']}/{route}", params=query, headers=headers).json()


def driven(run):
    try:
        return drive(Run.objects.get(pk=run["id"]))
    finally:
        connection.close()


def test_external_members_wait_their_turn_and_read_only_whom_they_may(site):
    run = site.start("ann", "bob", "cy", mode="swarm", order="in-turn", topology="star", rounds=1)
    assert site.post(run, "cy", vote("VOTE: Go")).json()["code"] == "turn_limit"
    assert ["round" in read(site, run, name) for name in ("ann", "bob", "cy")] == [True, False, False]
    with ThreadPoolExecutor() as pool, site.socket(run, "cy") as socket:
        driving = pool.submit(driven, run)
        try:
            assert site.post(run, "ann", vote("VOTE: Go")).status_code == 201
            assert read(site, run, "bob", wait=60)["round"] == 1
            frames = [receive(socket)]
            site.post(run, "bob", [tell("Psst.", to="cy"), vote("VOTE: Rust")])
            while "round" not in frames[-1]:
                frames.append(receive(socket))
            assert [post["from"] for frame in frames for post in frame["posts"]] == ["ann"]
            assert site.post(run, "cy", vote("VOTE: Go", re="p3")).json()["code"] == "unknown_post"
            assert site.post(run, "cy", vote("VOTE: Go", re="p1")).status_code == 201
            assert driving.result(60)
        finally:
            site.http.post(f"/runs/{run['id']}/close")
    source = Run.objects.get(pk=run["id"])
    assert (source.answer, said(replayed(source))) == ("go", said(source))


def test_an_anonymous_board_never_tells_a_member_a_real_name(site):
    run = site.start("ann", "bob", mode="swarm", anonymous=True, keys=["pen"])
    ann, bob = (read(site, run, name, "seat") for name in ("ann", "bob"))
    site.post(run, "ann", {"key": "pen"}, "take")
    answers = [
        site.post(run, "ann", tell("Hello.", to=bob["name"])).json(),
        site.post(run, "bob", tell("Who is there?", to="nobody")).json(),
        site.post(run, "bob", {"key": "pen"}, "take").json(),
    ]
    site.http.post(f"/runs/{run['id']}/close")
    mail = read(site, run, "bob")["posts"][-1]
    assert (ann["roster"], mail["from"], mail["to"]) == (["Agent-1", "Agent-2"], ann["name"], bob["name"])
    assert (answers[1]["code"], answers[2]["holder"]) == ("unknown_recipient", ann["name"])
    assert not any(name in repr([ann, bob, answers, mail]) for name in ("'ann", " ann", "'bob", " bob"))
    shown_to_people = site.http.get(f"/runs/{run['id']}/posts").json()["posts"][-1]
    assert (shown_to_people["from"], shown_to_people["to"]) == ("ann", "bob")
