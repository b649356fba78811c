import re

import pytest
from axes.models import AccessAttempt
from django.db import connection
from django.test import Client

from boards.models import Entry, Post, Token
from boards.tokens import find_token, issue_member_token, issue_user_token
from boards.writer import write
from runs.audit.models import AuditEvent
from runs.sharing.links import create_share_link
from swarmboard.accounts.invitations import invite
from swarmboard.operators import runs as run_admin
from tests.support.record import lift_triggers, tampering
from tests.support.runs import finished_run, new_run, script
from tests.support.trail import events

POSTS, ENTRIES, RUNS = "/admin/boards/post/", "/admin/boards/entry/", "/admin/runs/run/"


@pytest.fixture
def admin(client, operator):
    client.force_login(operator)
    return client


def act(admin, path, action, *rows):
    return admin.post(path, {"action": action, "_selected_action": [row.pk for row in rows]}, follow=True)


def told(response):
    return [str(message) for message in response.context["messages"]]


def run_with(*texts):
    run = new_run(mode="open", limits={"max_posts": 1000, "max_posts_per_member": 1000})
    with write(run.id) as board:
        for text in texts:
            board.post("ann", {"kind": "tell", "text": text})
    return run


def listed(admin, path, query):
    """Every row, by following the Older links."""
    rows, response = [], admin.get(path, query)
    while True:
        rows += response.context["cl"].result_list
        if not (older := response.context["cl"].older_url):
            return rows
        response = admin.get(path + older)


def test_a_superuser_cannot_add_change_or_delete_the_record(admin):
    run = run_with("Hello")
    create_share_link(run, by=admin.get("/admin/").wsgi_request.user)
    rows = {RUNS: run, POSTS: Post.objects.get(), ENTRIES: Entry.objects.first()}
    rows["/admin/audit/auditevent/"] = AuditEvent.objects.last()
    for path, row in rows.items():
        assert admin.get(f"{path}{row.pk}/change/").status_code == 200
        for tail in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
            assert admin.post(path + tail, {"post": "yes", "text": "Changed"}).status_code == 403
        admin.post(path, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"})
        assert type(row).objects.filter(pk=row.pk).exists()


def test_withheld_text_is_on_no_page_and_cannot_be_searched_or_guessed(admin):
    run = run_with("the key is swordfish", "a harmless swordplay")
    post = Post.objects.get(number=1)
    entry = Entry.objects.get(seq=post.seq)
    pages = [POSTS, f"{POSTS}{post.pk}/change/", ENTRIES, f"{ENTRIES}{entry.pk}/change/", f"{POSTS}?q=key"]
    assert all("swordfish" in admin.get(path).text for path in pages)
    with write(run.id) as board:
        board.append("withheld", {"seqs": [post.seq]}, {"reason": "A key"})
    assert not any("swordfish" in admin.get(path).text for path in pages)
    assert [row.number for row in listed(admin, POSTS, {"q": "sword*"})] == [2]
    for guess in (f"{POSTS}?text__contains=s", f"{ENTRIES}?texts__contains=s", f"{RUNS}?goal__contains=s"):
        assert admin.get(guess).status_code == 400


@pytest.mark.parametrize("query", ["all", "board", "search"])
def test_paging_gives_each_post_once_and_counts_nothing(admin, query):
    run = run_with(*(f"note {number}" for number in range(101)))
    sent = []
    with connection.execute_wrapper(lambda execute, sql, *more: sent.append(sql) or execute(sql, *more)):
        rows = listed(admin, POSTS, {"all": {}, "board": {"board": run.id}, "search": {"q": "note"}}[query])
    assert [row.number for row in rows] == list(range(101, 0, -1))
    assert not [sql for sql in sent if re.search(r"COUNT\(.*boards_post", sql)]


def test_entries_are_found_by_run_type_and_hash(admin):
    run, _ = run_with("One"), run_with("Two")
    (entry,) = listed(admin, ENTRIES, {"q": f"{run.id} post"})
    assert entry.record.texts == {"text": "One"}
    assert listed(admin, ENTRIES, {"q": entry.hash}) == [entry]


@pytest.mark.parametrize(
    "query",
    [
        *("q=%00", "q=%22", "q=" + "a+" * 1500, "o=9", "board=", "kind__regex=("),
        *(f"q=a&id__lt={id}" for id in ("x", "9" * 30, "-" + "9" * 30)),
    ],
    ids=lambda query: query[:20],
)
def test_an_odd_address_is_no_error(admin, query):
    run_with("a")
    assert {admin.get(f"{path}?{query}").status_code for path in (POSTS, ENTRIES, RUNS)} <= {200, 302, 400}


def test_verify_names_the_run_that_was_changed(admin):
    good, bad = (finished_run(script("ann", "VOTE: Go"), name=name) for name in ("Good", "Bad"))
    assert good.board.head_hash in told(act(admin, RUNS, "verify", good))[0]
    with tampering() as cursor:
        cursor.execute("UPDATE boards_post SET text = 'VOTE: C' WHERE board_id = %s", [bad.id])
    failure, total = told(act(admin, RUNS, "verify", good, bad))
    assert failure.startswith(f"Bad ({bad.id}): Failed.")
    assert total == "1 of 2 runs verified."


def test_verify_reports_missing_triggers_and_refuses_too_much(admin, monkeypatch):
    run = run_with("Hello")
    lift_triggers()
    assert "lacks the append-only triggers" in told(act(admin, RUNS, "verify", run))[-1]
    monkeypatch.setattr(run_admin, "MOST_ENTRIES_VERIFIED", 2)
    assert "swarmboard verify" in told(act(admin, RUNS, "verify", run))[0]


def test_deactivating_ends_every_way_in_and_is_audited(admin, user, project):
    token, browser = issue_user_token(user), Client()
    browser.force_login(user)
    invitation, _ = invite(project, "admin", by=user)
    act(admin, "/admin/auth/user/", "deactivate", user)
    invitation.refresh_from_db()
    assert (find_token(token), browser.get("/").status_code) == (None, 302)
    assert invitation.ended_at
    shown = admin.get("/admin/audit/auditevent/", {"q": "ada", "action": "user_deactivated"})
    assert [event.actor for event in shown.context["cl"].result_list] == ["root"]


@pytest.mark.parametrize("action", ["deactivate", "unmake_operator"])
def test_an_operator_cannot_shut_themselves_out(admin, operator, action):
    assert "your own account" in told(act(admin, "/admin/auth/user/", action, operator))[0]
    operator.refresh_from_db()
    assert (operator.is_active, operator.is_superuser) == (True, True)


def test_an_operator_can_let_someone_reset_a_password(admin, user):
    (link,) = act(admin, "/admin/auth/user/", "sign_in_links", user).context["links"].values()
    assert Client().post(link).url == "/account/"
    assert [event.actor for event in events("sign_in_link_created")] == ["root"]


def test_revoking_tokens_and_links(admin, user):
    run = run_with()
    secrets = issue_user_token(user), issue_member_token(run.id, "ann")
    link, secret = create_share_link(run, by=user)
    act(admin, "/admin/boards/token/", "revoke", *Token.objects.all())
    act(admin, "/admin/sharing/sharelink/", "revoke", link)
    assert not any(map(find_token, secrets))
    assert Client().get(run.get_absolute_url(), {"share": secret}).status_code == 404
    assert [len(events(action)) for action in ("token_revoked", "share_link_revoked")] == [2, 1]


def test_unlocking_forgets_failures_and_never_shows_unknown_names(admin, user):
    for name in ("ada", "hunter2"):
        Client().post("/sign-in/", {"username": name, "password": "wrong"})
    assert "hunter2" not in admin.get("/admin/axes/accessattempt/").text
    act(admin, "/admin/axes/accessattempt/", "unlock", AccessAttempt.objects.get(username="ada"))
    assert not AccessAttempt.objects.filter(username="ada").exists()
    assert len(events("sign_in_unlocked")) == 1
