import http.client
import json
import select
import socket
from contextlib import ExitStack, closing

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from boards.tokens import issue_user_token
from runs.importers import uploads
from runs.kit.api.json_input import MAX_BODY_BYTES
from tests.support.site import ROOM, bearer, receive, receive_until, tell

MEGABYTE = b"x" * 2**20


def memory_mb(site):
    return psutil.Process(site.server.process.pid).memory_info().rss / 2**20


def answer_to_headers_alone(site, path, length, token=None):
    with closing(http.client.HTTPConnection("127.0.0.1", site.server.port, timeout=60)) as connection:
        connection.request(
            "POST", path, headers={"Content-Length": length, **(bearer(token) if token else {})}
        )
        response = connection.getresponse()
        return response.status, json.load(response)["code"]


@pytest.mark.parametrize("path", ["/api/v1/runs", "/mcp", "/sign-in/", "/nowhere"])
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(site, path):
    assert answer_to_headers_alone(site, path, MAX_BODY_BYTES + 1, site.token) == (413, "too_large")


def test_a_body_with_no_stated_length_is_refused_and_not_kept(site):
    before = memory_mb(site)
    refused = site.http.post("/runs", content=(MEGABYTE for _ in range(100)))
    assert (refused.status_code, refused.json()["code"]) == (413, "too_large")
    assert memory_mb(site) - before < 30


@pytest.mark.parametrize("path", ["/api/v1/imports", "/imports/"])
def test_only_someone_who_may_import_can_begin_a_large_upload(site, make_user, path):
    viewer, large = issue_user_token(make_user("vi", "viewer")), 10 * MAX_BODY_BYTES
    assert answer_to_headers_alone(site, path, large) == (401, "unauthenticated")
    assert answer_to_headers_alone(site, path, large, viewer) == (403, "forbidden")
    assert answer_to_headers_alone(site, path, uploads.MAX_BODY_BYTES + 1, site.token) == (413, "too_large")


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded", ""])
def test_json_is_read_however_it_is_labelled_and_in_chunks_too(site, content_type):
    run = site.start("ann")
    headers = {**bearer(run["tokens"]["ann"]), "Content-Type": content_type}
    for body in (b'{"kind": "tell", "text": "a=b"}', iter([b'{"kind": "tell", ', b'"text": "in chunks"}'])):
        assert site.http.post(f"/runs/{run['id']}/posts", content=body, headers=headers).status_code == 201


def test_deep_json_is_refused_in_words(site):
    headers = {"Content-Type": "application/json"}
    refused = site.http.post("/runs", content=b"[" * 90_000, headers=headers)
    assert (refused.status_code, "nested" in refused.json()["error"]) == (400, True)


def test_a_frame_that_is_too_large_ends_the_socket(site):
    with site.socket(site.start("ann"), "ann") as client, pytest.raises(ConnectionClosed, match="1009"):  # noqa: PT012
        client.send(2 * MEGABYTE)
        receive(client)


def test_viewers_that_stop_reading_cost_little_and_miss_nothing(site):
    run = site.start("ann", limits={**ROOM, "max_post_chars": 50_000})
    site.post(run, "ann", [tell(f"warm {n}".ljust(50_000, ".")) for n in range(40)])
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(site.socket(run, max_queue=1, sock=narrow_socket(site), close_timeout=0))
            for _ in range(20)
        ]
        before = memory_mb(site)
        for batch in range(12):
            site.post(run, "ann", [tell(f"{batch} {n}".ljust(50_000, ".")) for n in range(40)])
        with site.socket(run, query="cursor=519") as current:
            assert receive(current)["cursor"] == 520
        assert memory_mb(site) - before < 150, "20 unbounded buffers would hold 480 MB"
        posts = receive_until(stalled[0], 520, ack=False)
    assert [post["id"] for post in posts] == [f"p{number}" for number in range(1, 521)]


def test_a_member_that_floods_and_never_reads_is_made_to_wait(site):
    run = site.start("ann")
    with site.socket(run, "ann", max_queue=1, sock=narrow_socket(site), close_timeout=0) as client:
        before = memory_mb(site)
        frame = b"\x82\xfe\x00\x7e\0\0\0\0" + b"{}".ljust(126)
        with client.socket.dup() as raw, pytest.raises(TimeoutError):  # noqa: PT012
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65_536)
            send_until_blocked(raw, frame * 1000, times=1000)
        assert memory_mb(site) - before < 30
    assert site.post(run, "ann", tell("still serving")).status_code == 201


def test_static_files_are_served_to_anyone_and_revalidated(site):
    first = httpx.get(f"{site.server.url}/static/js/socket.js")
    assert (first.status_code, "javascript" in first.headers["Content-Type"]) == (200, True)
    assert "export function follow" in first.text
    assert httpx.get(first.url, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304


def narrow_socket(site):
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
    narrow.connect(("127.0.0.1", site.server.port))
    return narrow


def send_until_blocked(raw, data, times):
    rest = b""
    for _ in range(times * 4):
        rest = rest or data
        if not select.select([], [raw], [], 1)[1]:
            raise TimeoutError
        rest = rest[raw.send(rest, socket.MSG_DONTWAIT) :]
