"""Talks to a real server as an outside agent does."""

import json

import httpx
from websockets.sync.client import connect

from boards.tokens import issue_user_token

ROOM = {"max_posts": 100_000, "max_posts_per_member": 100_000}


def tell(text, **more):
    return {"kind": "tell", "text": text, **more}


def open_spec(*names, **fields):
    members = [{"name": name, "kind": "external"} for name in names]
    return {"mode": "open", "goal": "Pick a language.", "members": members, **fields}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def receive(socket):
    return json.loads(socket.recv(60))


def receive_until(socket, count, ack=True):
    posts = []
    while len(posts) < count:
        frame = receive(socket)
        posts += frame["posts"]
        if ack:
            socket.send(json.dumps({"ack": frame["cursor"]}))
    return posts


class Site:
    """A real server, and a person who may start runs on it."""

    def __init__(self, server, user):
        self.server, self.user, self.token = server, user, issue_user_token(user)
        self.http = httpx.Client(base_url=f"{server.url}/api/v1", headers=bearer(self.token), timeout=90)

    def start(self, *names, **fields):
        response = self.http.post("/runs", json=open_spec(*names, **fields))
        assert response.status_code == 201, response.text
        return response.json()

    def post(self, run, member, body, route="posts"):
        return self.http.post(f"/runs/{run['id']}/{route}", json=body, headers=bearer(run["tokens"][member]))

    def socket(self, run, member=None, query="", headers=None, **options):
        if headers is None:
            headers = bearer(run["tokens"][member] if member else self.token)
        url = f"{self.server.ws_url}/ws/runs/{run['id']}?{query}"
        return connect(url, additional_headers=headers, proxy=None, open_timeout=60, **options)
