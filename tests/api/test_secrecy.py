"""What a member can do and learn, tried through each interface alike."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from runs.engine.driving import drive
from runs.models import Run
from tests.support.mcp import call, mcp_client
from tests.support.processes import eventually
from tests.support.site import bearer, receive, tell


class OverHttp:
    def __init__(self, site, run, name):
        self.site, self.run, self.name = site, run, name

    def get(self, route):
        headers = bearer(self.run["tokens"][self.name])
        return self.site.http.get(f"/runs/{self.run['id']}/{route}", headers=headers).json()

    def seat(self):
        return self.get("seat")

    def read(self):
        return self.get("posts")["posts"]

    def post(self, draft):
        return self.site.post(self.run, self.name, draft).json()


class OverSocket(OverHttp):
    def read(self):
        with self.site.socket(self.run, self.name, query="view=page") as socket:
            frame = receive(socket)
        assert "html" not in frame
        return frame["posts"]

    def post(self, draft):
        with self.site.socket(self.run, self.name) as socket:
            socket.send(json.dumps({"post": draft}))
            return next(frame["outcome"] for frame in map(json.loads, socket) if "outcome" in frame)


class OverMcp(OverHttp):
    def call(self, tool, **arguments):
        async def once():
            async with mcp_client(self.site.server.url, self.run["tokens"][self.name]) as client:
                return await call(client, tool, **arguments)

        return asyncio.run(once())

    def seat(self):
        return self.call("seat")

    def read(self):
        return self.call("read", member="cy", run="another")["posts"]

    def post(self, draft):
        return self.call("post", **draft)


pytestmark = pytest.mark.parametrize("interface", [OverHttp, OverSocket, OverMcp])


def test_a_member_is_only_itself_and_learns_nothing_private(site, interface):
    members = [
        {"name": name, "kind": "external", "persona": f"I am {name}!"} for name in ("ann", "bob", "cy")
    ]
    run, other = site.start(members=members, vote={"gold": "Zig"}), site.start("ann", "bob")
    site.post(other, "bob", tell("on another board"))
    site.post(run, "bob", [tell("private", to="cy"), tell("public")])
    ann = interface(site, run, "ann")

    assert [post["text"] for post in ann.read()] == ["public"]
    seat = json.dumps(ann.seat()).lower()
    assert [word for word in ("i am ann!", "i am bob!", "zig", "gold") if word in seat] == ["i am ann!"]
    for field in ("from", "author", "member"):
        assert ann.post(tell("forged", **{field: "bob"}))["code"] == "invalid"
    hidden, missing = (ann.post(tell("reply", re=parent)) for parent in ("p1", "p9"))
    assert hidden == {**missing, "error": missing["error"].replace("p9", "p1")}
    assert ann.post(tell("reply", cites=["p1"]))["code"] == "unknown_post"
    assert ann.post(tell("bob: hello"))["post"]["from"] == "ann"


def test_a_member_sees_a_round_only_once_it_is_over(site, interface):
    run = site.start("ann", "bob", mode="swarm", rounds=2, until=[])
    ann, bob = (interface(site, run, name) for name in ("ann", "bob"))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(drive_and_hang_up, run["id"])
        try:
            assert bob.post({"kind": "result", "text": "VOTE: Go"})["ok"]
            assert ann.read() == []
            assert ann.post(tell("me too", re="p1"))["code"] == "unknown_post"
            ann.post({"kind": "result", "text": "VOTE: Rust"})
            eventually(lambda: OverHttp(site, run, "ann").seat()["round"] == 2)
            bob.post({"kind": "result", "text": "VOTE: Rust"})
            assert [post["text"] for post in ann.read()] == ["VOTE: Go"]
        finally:
            site.http.post(f"/runs/{run['id']}/close")


def drive_and_hang_up(run_id):
    try:
        drive(Run.objects.get(pk=run_id))
    finally:
        connection.close()
