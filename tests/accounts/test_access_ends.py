import json
from importlib import import_module
from unittest.mock import patch

import pytest
from django.apps import apps
from django.core.management import call_command
from django.test import Client

from boards.models import Membership, Token
from boards.reading import records
from runs.audit.models import AuditEvent
from runs.audit.trail import add_to_trail
from runs.importers.importing import Import
from runs.live.frames import View, viewer_frames
from runs.live.marks import mark_of
from runs.models import Run
from runs.record.results import closing_error
from runs.sharing.links import create_share_link
from runs.spec.private_addresses import without_private_addresses
from runs.starting.seats import replace_token
from swarmboard.accounts.users import sign_in_path
from tests.support.api import Api
from tests.support.processes import free_port
from tests.support.runs import finished_run

PASSWORD = "correct horse battery"


@pytest.fixture
def admin(operator):
    client = Client()
    client.force_login(operator)
    return client


def act(admin, path, action, *ids):
    return admin.post(path, {"action": action, "_selected_action": ids}, follow=True)


@pytest.fixture
def runner(make_user):
    return make_user("rae", "runner")


@pytest.fixture
def seats(runner, user):
    """Three tokens that the runner was given, each in another way, and one that they were not."""
    spec = {"mode": "open", "members": [{"name": name, "kind": "external"} for name in ("ann", "bob", "cy")]}
    started = Api(runner).post("/runs", spec).json()
    bare = Api(user).post("/runs", {"mode": "open"}).json()["id"]
    added = Api(runner).post(f"/runs/{bare}/members", {"name": "dee"}).json()["token"]

    def replaced(by, member):
        return replace_token(Run.objects.get(pk=started["id"]), member, by=by)

    given = [
        (started["id"], started["tokens"]["ann"]),
        (started["id"], replaced(runner, "bob")),
        (bare, added),
    ]
    return given, (started["id"], replaced(user, "cy"))


def can_read(run_id, token):
    return Api(token).get(f"/runs/{run_id}/posts").status_code == 200


@pytest.mark.parametrize("how", ["removed", "demoted", "deactivated"])
def test_member_tokens_end_with_the_role_of_whoever_was_given_them(how, seats, runner, signed_in, admin):
    given, anothers = seats
    assert all(can_read(*seat) for seat in given)
    if how == "deactivated":
        page = act(admin, "/admin/auth/user/", "deactivate", runner.pk)
        act(admin, "/admin/auth/user/", "reactivate", runner.pk)
    else:
        path = "/projects/default/people/rae/" + ("remove/" if how == "removed" else "role/")
        page = signed_in.post(path, {"role": "reviewer"}, follow=True)
    assert not any(can_read(*seat) for seat in given)
    assert can_read(*anothers)
    assert f"ann in run {given[0][0]}" in page.text
    assert "cy in run" not in page.text
    assert signed_in.get("/projects/default/").text.count(">Ended<") == 3


def test_the_api_names_the_seats_and_a_promotion_ends_none(seats, user):
    path = "/projects/default/people/rae"
    assert Api(user).put(path, {"role": "admin"}).json()["ended_seats"] == []
    ended = Api(user).put(path, {"role": "viewer"}).json()["ended_seats"]
    assert [seat["member"] for seat in ended] == ["ann", "dee", "bob"]


def test_an_upgrade_ends_the_tokens_of_runners_who_had_left(seats, runner):
    given, anothers = seats
    Token.objects.update(given_to=None)
    Membership.objects.filter(user=runner).delete()
    import_module("swarmboard.accounts.migrations.0003_seat_tokens_holders").name_holders(apps, None)
    assert not any(can_read(*seat) for seat in given)
    assert can_read(*anothers)


@pytest.mark.parametrize("how", ["password", "account", "admin", "deactivated", "maker demoted"])
def test_an_unused_sign_in_link_can_be_ended(how, user, signed_in, admin, django_user_model):
    maker = django_user_model.objects.create_superuser("maker")
    link = sign_in_path(user, by=maker)
    assert Client().get(link).status_code == 200
    if how == "password":
        signed_in.post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    elif how == "account":
        assert "1 link can still" in signed_in.get("/account/").text
        signed_in.post("/account/sign-in-links/cancel/")
    elif how == "admin":
        act(admin, "/admin/accounts/signinlink/", "cancel", user.sign_in_links.get().pk)
    elif how == "deactivated":
        act(admin, "/admin/auth/user/", "deactivate", user.pk)
        act(admin, "/admin/auth/user/", "reactivate", user.pk)
    else:
        act(admin, "/admin/auth/user/", "unmake_operator", maker.pk)
    assert Client().post(link).status_code == 404


def test_a_token_cannot_set_a_first_password(user):
    assert Api(user).put("/account/password", {"new_password": PASSWORD}).status_code == 403
    user.refresh_from_db()
    assert not user.has_usable_password()


def test_a_project_cannot_remove_or_demote_an_operator(user, signed_in, operator, project):
    Membership.objects.create(project=project, user=operator, role="admin")
    path = "/projects/default/people/root"
    for reply in (Api(user).delete(path), Api(user).put(path, {"role": "viewer"})):
        assert (reply.status_code, reply.json()["code"]) == (409, "operator")
    assert "root is an operator" in signed_in.post(f"{path}/remove/", follow=True).text
    assert operator.memberships.get().role == "admin"


def test_the_admin_says_which_roles_a_former_operator_keeps(user, admin):
    act(admin, "/admin/auth/user/", "make_operator", user.pk)
    assert "ada is still admin in Default" in act(admin, "/admin/auth/user/", "unmake_operator", user.pk).text


def test_the_trail_has_what_the_command_line_made(db, tmp_path):
    spec = tmp_path / "one.toml"
    spec.write_text('goal = "Pick."\n[[members]]\nname = "a"\nkind = "script"\nreplies = ["VOTE: x"]')
    call_command("run", str(spec), "--project", "fresh")
    call_command("replay", Run.objects.get().id)
    trail = AuditEvent.objects.filter(project="fresh", actor="").order_by("pk")
    assert [event.action for event in trail] == ["project_created", "run_started", "run_replayed"]


@pytest.mark.parametrize(
    ("query", "found"),
    [("José", ["José"]), ("JOSÉ", ["José"]), ("al", ["al"]), ("false", []), ("user_created 李", ["李"])],
)
def test_the_trail_is_searched_by_its_words(query, found, admin):
    for name in ("José", "al", "alice", "李"):
        add_to_trail("user_created", None, user=name, operator=False)
    listed = admin.get("/admin/audit/auditevent/", {"q": query}).context["cl"].result_list
    assert [event.details["user"] for event in listed] == found


@pytest.mark.parametrize("typed", ["abc", "1.5", "", "9" * 40, "1\0"])
@pytest.mark.parametrize(
    ("path", "action"), [("auth/user", "deactivate"), ("boards/token", "revoke"), ("runs/run", "verify")]
)
def test_a_bad_id_in_an_admin_action_is_no_server_error(path, action, typed, admin):
    assert act(admin, f"/admin/{path}/", action, typed).status_code in (200, 400)


def test_deep_json_in_a_form_is_refused(signed_in):
    deep = "[" * 100_000
    members = {"members-TOTAL_FORMS": 1, "members-INITIAL_FORMS": 0, "members-0-kind": "simulated"}
    page = signed_in.post("/runs/new/", {"mode": "swarm", **members, "members-0-arguments": deep})
    assert "nested too deeply" in page.text
    assert not Run.objects.exists()


def test_a_failure_names_the_operators_model_and_not_its_address(db, operator_file):
    port = free_port()
    operator_file.write_text(
        f'[models.small]\nmodel = "tiny"\nbase_url = "http://127.0.0.1:{port}/private/v1"'
    )
    error = closing_error(finished_run({"name": "ann", "kind": "model", "model": "small"}))
    assert "[the operator's address for small]" in error
    assert str(port) not in error
    assert "private" not in error
    assert without_private_addresses(f"('127.0.0.1', {port})") == "([the operator's address for small])"
    assert without_private_addresses("http://127.0.0.1:1/v1 failed.") == "http://127.0.0.1:1/v1 failed."


def test_the_evidence_of_a_run_stored_with_the_address_does_not_show_it(user, signed_in, operator_file):
    address = f"http://127.0.0.1:{free_port()}/private/v1"
    operator_file.write_text(f'[models.small]\nmodel = "tiny"\nbase_url = "{address}"')
    with patch("runs.engine.turns.without_private_addresses", str):
        run = finished_run({"name": "ann", "kind": "model", "model": "small"})
    seqs = [record.seq for record in records(run.id) if address in record.texts.get("error", "")]
    assert seqs
    places = ["", *(f"{seq}/" for seq in seqs)]
    shown = [signed_in.get(f"/runs/{run.id}/evidence/{place}").text for place in places]
    shown += [Api(user).get(f"/runs/{run.id}/entries{end}").text for end in ("", f"/{seqs[0]}")]
    assert all("address for small" in text and address not in text for text in shown)


SYSTEM, USER = "SYSTEM-MARKER", "USER-MARKER"
CHAT = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": USER},
    {"role": "assistant", "content": "A public reply."},
]
LOGS = {
    "inspect.json": {
        "eval": {"task": "quiz"},
        "samples": [{"id": 1, "input": [CHAT[0], {"role": "user", "content": "Why?"}], "messages": CHAT}],
    },
    "ag2.json": CHAT,
    "named.json": [
        {**said, "name": name} for said, name in zip(CHAT, ("setup", "user_proxy", "bo"), strict=True)
    ],
    "autogen.json": [
        {"type": "TextMessage", "source": said["role"], "content": said["content"]} for said in CHAT
    ],
    "table.csv": "speaker,text\n" + "\n".join(f"{said['role']},{said['content']}" for said in CHAT),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_share_link_hides_the_prompts_of_an_imported_run(name, project, user, signed_in, tmp_path):
    path = tmp_path / name
    path.write_text(LOGS[name] if name.endswith("csv") else json.dumps(LOGS[name]))
    run = Run.objects.get(pk=Import(project).of([(path, name)])["runs"][0])
    _, secret = create_share_link(run, by=user)
    pages = ("", "threads/", "votes/", "graph/", "graph/?post=p1", "posts/p1/", "posts/p2/", "posts/p3/")
    visitor = Client()
    visitor.get(run.get_absolute_url(), {"share": secret})
    replies = [visitor.get(run.get_absolute_url() + page) for page in pages]
    assert {reply.status_code for reply in replies} == {200}
    frames = [viewer_frames(run, view, 0, mark_of(run.id))[0] for view in (View.SHARED, View.SHARED_PAGE)]
    shown = " ".join(each.text for each in (*replies, *frames))
    assert "A public reply." in shown
    assert "MARKER" not in shown
    assert SYSTEM in signed_in.get(run.get_absolute_url()).text
