import json
from datetime import timedelta

import pytest
from django.utils import timezone
from websockets.exceptions import ConnectionClosed, InvalidStatus

from boards.handle import BoardHandle
from boards.models import Membership, Token
from boards.tokens import digest, issue_user_token
from boards.wakeups import touch
from boards.writer import write
from runs.live.window import WINDOW_BYTES
from runs.models import ShareLink
from tests.support.site import ROOM, bearer, receive, receive_until, tell


def cookie(site, value, origin=None):
    return {"Cookie": value, "Origin": origin or site.server.url}


def share(run, user):
    expires_at = timezone.now() + timedelta(days=1)
    ShareLink.objects.create(run_id=run["id"], created_by=user, digest=digest("s3"), expires_at=expires_at)
    return f"share_{run['id']}=s3"


def test_a_viewer_gets_each_post_once_whichever_process_wrote_it(site):
    run = site.start("ann", "bob")
    site.post(run, "ann", [tell("one"), tell("two", to="bob")])
    with site.socket(run, query="cursor=1") as socket:
        site.post(run, "bob", tell("three"))
        BoardHandle(run["id"]).post("ann", tell("four"))
        assert [post["text"] for post in receive_until(socket, 3)] == ["two", "three", "four"]
        site.http.post(f"/runs/{run['id']}/close")
        assert receive(socket) == {"posts": [], "cursor": 4, "closed": True}


def test_a_page_gets_html_and_hears_of_every_change(site, signed_in):
    run = site.start("ann")
    headers = cookie(site, f"sessionid={signed_in.session.session_key}")
    with site.socket(run, query="view=page", headers=headers) as socket:
        assert receive(socket) == {"posts": [], "cursor": 0}
        site.post(run, "ann", tell("**bold** <script>"))
        assert "<strong>bold</strong> &lt;script&gt;" in receive(socket)["html"]
        site.post(run, "ann", tell(""))
        assert receive(socket) == {"posts": [], "cursor": 1}
        touch(run["id"])
        assert receive(socket) == {"posts": [], "cursor": 1}


def test_a_frame_made_before_a_withholding_is_not_sent_after_it(site):
    run = site.start("ann")
    with site.socket(run) as first:
        seq = site.post(run, "ann", tell("sk-leaked")).json()["head"]["seq"]
        assert receive(first)["posts"][0]["text"] == "sk-leaked"
        with write(run["id"]) as board:
            board.append("withheld", {"seqs": [seq]})
        with site.socket(run) as second:
            assert receive(second)["posts"][0]["text"] == "[withheld]"


def test_a_share_link_does_not_show_gold_by_its_spelling(site, user):
    run = site.start("ann", vote={"gold": "RuSt"}, until=[])
    site.post(run, "ann", {"kind": "result", "text": "VOTE: rust"})
    with site.socket(run, query="view=page") as own:
        assert "RuSt" in receive(own)["html"]
        with site.socket(run, query="view=page", headers=cookie(site, share(run, user))) as shared:
            assert "Votes rust" in receive(shared)["html"]


def test_a_member_gets_what_since_gives_and_it_is_recorded(site):
    run = site.start("ann", "bob", "cy")
    site.post(run, "bob", [tell("secret", to="cy"), tell("for ann", to="ann")])
    site.post(run, "ann", tell("own"))
    with site.socket(run, "ann", query="view=page") as socket:
        site.post(run, "cy", tell("for all"))
        assert [post["text"] for post in receive_until(socket, 2)] == ["for ann", "for all"]
    entries = site.http.get(f"/runs/{run['id']}/entries?type=delivery&member=ann").json()["entries"]
    assert [span for entry in entries for span in entry["data"]["posts"]] == [[2, 2], [4, 4]]


def test_a_member_hears_of_a_round_only_when_it_is_over(site):
    run = site.start("ann", "bob", mode="swarm")
    with site.socket(run, "ann") as socket:
        assert receive(socket) == {"posts": [], "cursor": 0, "round": 1}
        site.post(run, "bob", {"kind": "result", "text": "VOTE: Go"})
        site.http.post(f"/runs/{run['id']}/close")
        frame = receive(socket)
        assert (frame["closed"], frame["posts"][0]["text"]) == (True, "VOTE: Go")


def test_outcomes_come_in_the_order_asked(site):
    run = site.start("ann", limits=ROOM)
    asked = [{"take": "a"}, {"post": tell("x", **{"from": "bob"})}, {"release": "a"}, {"ack": "p1"}, [1]]
    with site.socket(run, "ann") as socket:
        for frame in [*asked, *({"post": tell(str(n))} for n in range(300))]:
            socket.send(json.dumps(frame))
        socket.send("[" * 100_000)
        outcomes = [receive(socket)["outcome"] for _ in range(306)]
    assert [o.get("code") or o["post"]["kind"] for o in outcomes[:5]] == [
        *("claim", "invalid", "release", "invalid", "invalid")
    ]
    assert [o["post"]["text"] for o in outcomes[5:-1]] == [str(n) for n in range(300)]
    assert "nested" in outcomes[-1]["error"]


def test_a_person_cannot_post_over_a_socket(site):
    with site.socket(site.start("ann")) as socket:
        socket.send(json.dumps({"post": tell("hi")}))
        assert receive(socket)["outcome"]["code"] == "forbidden"


@pytest.mark.parametrize("cursor", ["1", "x", "-1"])
def test_a_bad_cursor_is_an_error_and_not_a_restart(site, cursor):
    with site.socket(site.start("ann"), query=f"cursor={cursor}") as socket:
        assert receive(socket)["code"] == "bad_cursor"
        with pytest.raises(ConnectionClosed, match="4400"):
            receive(socket)


def test_the_handshake_denies_by_default(site, signed_in, make_user):
    run, other = site.start("ann"), site.start("ann")
    session = f"sessionid={signed_in.session.session_key}"
    for headers in (
        {},
        bearer("sbu_unknown"),
        bearer(other["tokens"]["ann"]),
        bearer(issue_user_token(make_user("outsider", role=None))),
        {"Cookie": session},
        cookie(site, session, "http://127.0.0.1:1"),
        cookie(site, f"share_{run['id']}=guess"),
    ):
        with pytest.raises(InvalidStatus, match="403"):
            site.socket(run, headers=headers)
    with pytest.raises(InvalidStatus, match="400"):  # Daphne itself refuses this one.
        site.socket(run, headers=cookie(site, session, "null"))
    with pytest.raises(InvalidStatus, match="403"):
        site.socket({"id": "no/such"})


def test_losing_access_ends_open_sockets_and_no_others(site, make_user, user, client):
    run = site.start("ann", "bob")
    demoted, disabled, leaving = (make_user(name, "viewer") for name in ("dee", "eve", "lee"))
    client.force_login(leaving)
    losers = [
        site.socket(run, headers=headers)
        for headers in (
            bearer(run["tokens"]["ann"]),
            bearer(issue_user_token(demoted)),
            bearer(issue_user_token(disabled)),
            cookie(site, f"sessionid={client.session.session_key}"),
            cookie(site, share(run, user)),
        )
    ]
    losses = [
        lambda: Token.objects.filter(member="ann").update(revoked_at=timezone.now()),
        Membership.objects.filter(user=demoted).delete,
        lambda: type(disabled).objects.filter(pk=disabled.pk).update(is_active=False),
        client.logout,
        lambda: ShareLink.objects.update(expires_at=timezone.now()),
    ]
    with site.socket(run) as staying:
        for socket, lose in zip(losers, losses, strict=True):
            with socket:
                lose()
                assert receive(socket)["code"] == "unauthenticated"
                with pytest.raises(ConnectionClosed, match="4403"):
                    receive(socket)
        site.post(run, "bob", tell("still here"))
        assert receive(staying)["posts"][0]["text"] == "still here"


def fill(site, run, count):
    for first in range(0, count, 5):
        drafts = [tell(f"{n}".ljust(100_000, "\x01")) for n in range(first, first + 5)]
        assert site.post(run, "ann", drafts).status_code == 200


@pytest.mark.parametrize("reader", [None, "bob"])
def test_the_longest_posts_reach_a_client_that_never_acks_in_frames_under_a_mebibyte(site, reader):
    run = site.start("ann", "bob", limits={**ROOM, "max_post_chars": 100_000})
    fill(site, run, 25)
    with site.socket(run, reader, max_size=2**20) as socket:
        posts = receive_until(socket, 25, ack=False)
    assert [(post["id"], len(post["text"])) for post in posts] == [(f"p{n + 1}", 100_000) for n in range(25)]


def test_a_client_that_stops_acking_is_sent_no_more_until_it_acks(site):
    run = site.start("ann", limits={**ROOM, "max_post_chars": 100_000})
    with site.socket(run, max_queue=None) as socket:
        socket.send('{"ack": 0}')
        socket.send("{}")
        assert "outcome" in receive(socket)
        site.post(run, "ann", tell("x".ljust(WINDOW_BYTES // 6 + 1, "\x01")))
        assert receive(socket)["cursor"] == 1
        with site.socket(run, query="cursor=1") as witness:
            site.post(run, "ann", tell("held back"))
            receive(witness)
        socket.send("{}")
        assert "outcome" in receive(socket)
        socket.send('{"ack": 1}')
        assert receive(socket)["posts"][0]["text"] == "held back"
