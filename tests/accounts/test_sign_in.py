from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from boards.models import Project
from boards.tokens import find_token
from swarmboard.accounts import throttling
from swarmboard.accounts.forms import SignUpForm
from swarmboard.accounts.users import sign_in_path
from tests.support.api import Api
from tests.support.trail import events

PASSWORD, NEW_PASSWORD = "correct horse battery", "another long phrase"
LET_IN, WRONG, LOCKED = 302, 200, 429


@pytest.fixture
def user(user):
    user.set_password(PASSWORD)
    user.save()
    return user


@pytest.fixture
def behind_a_proxy(settings):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")


def attempt(client, password, forwarded=None, peer="127.0.0.1"):
    """The addresses are only what the request says of itself: nothing leaves the process."""
    client.cookies.clear()
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    data = {"username": "ada", "password": password}
    return client.post("/sign-in/", data, headers=headers, REMOTE_ADDR=peer).status_code


def test_five_wrong_passwords_lock_that_address_for_a_while(client, user):
    assert [attempt(client, "wrong") for _ in range(5)] == [WRONG] * 4 + [LOCKED]
    assert attempt(client, PASSWORD) == LOCKED
    assert attempt(client, PASSWORD, forwarded="192.0.2.9") == LOCKED
    assert attempt(client, PASSWORD, peer="192.0.2.9") == LET_IN
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert attempt(client, PASSWORD) == LET_IN


@pytest.mark.parametrize("guesser", ["198.51.100.{}, 192.0.2.1", "2001:db8::{}", "::ffff:192.0.2.1"])
def test_behind_a_proxy_a_guesser_is_locked_out_and_the_owner_is_not(client, user, behind_a_proxy, guesser):
    for number in range(5):
        attempt(client, "wrong", guesser.format(number))
    assert attempt(client, PASSWORD, guesser.format(99)) == LOCKED
    assert attempt(client, PASSWORD, "192.0.2.2") == LET_IN
    assert events("signed_in")[0].details == {"address": "192.0.2.2"}


def test_a_proxy_that_passes_on_any_address_still_gives_few_guesses(
    client, user, behind_a_proxy, monkeypatch
):
    monkeypatch.setattr(throttling, "TRIES_FROM_ALL_ADDRESSES", 8)
    assert [attempt(client, "wrong", f"192.0.2.{n}") for n in range(9)] == [WRONG] * 7 + [LOCKED] * 2
    assert attempt(client, PASSWORD, "not an address") == LOCKED
    assert client.post(sign_in_path(user)).url == "/"


def test_a_wrong_current_password_stores_no_password(signed_in):
    data = {"old_password": "a near miss", "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    assert "not your current password" in signed_in.post("/account/", data).text
    stored = AccessAttempt.objects.get().post_data
    assert "near" not in stored
    assert "another" not in stored


def test_a_new_password_signs_other_browsers_out(signed_in, user):
    other = Client()
    other.force_login(user)
    data = {"old_password": PASSWORD, "new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    signed_in.post("/account/", data)
    assert (signed_in.get("/").status_code, other.get("/").status_code) == (200, 302)
    assert attempt(other, NEW_PASSWORD) == LET_IN
    assert len(events("password_set")) == 1


def test_a_token_alone_cannot_replace_a_password(user):
    api = Api(user)
    assert (
        api.put("/account/password", {"new_password": NEW_PASSWORD}).json()["problems"][0]["field"]
        == "old_password"
    )
    assert api.put("/account/password", {"old_password": PASSWORD, "new_password": "123"}).status_code == 400
    assert (
        api.put("/account/password", {"old_password": PASSWORD, "new_password": NEW_PASSWORD}).status_code
        == 204
    )


def test_a_link_signs_in_once_and_excuses_the_old_password(client, user):
    path = sign_in_path(user)
    assert client.get(path).status_code == 200
    assert client.post(path).status_code == 302
    assert Client().post(path).status_code == 404
    assert "old_password" not in client.get("/account/").context["form"].fields


def test_a_token_is_shown_once_and_can_be_revoked(signed_in):
    secret = signed_in.post("/account/tokens/", {"name": "laptop"}).context["secret"]
    assert secret not in signed_in.get("/account/tokens/").text
    api = Api(secret)
    (listed,) = api.get("/account/tokens").json()
    assert api.delete(f"/account/tokens/{listed['id']}").status_code == 204
    assert api.get("/account").status_code == 401
    assert [len(events(action)) for action in ("token_created", "token_revoked")] == [1, 1]


def _token_made_with(api):
    made = api.post("/account/tokens", {"name": "another"}).json()
    return Api(made["token"]), made["id"]


def test_revoking_a_token_ends_those_that_were_made_with_it(signed_in, user):
    unrelated = Api(user)
    stolen, stolen_id = _token_made_with(unrelated)
    child, _ = _token_made_with(stolen)
    grandchild, _ = _token_made_with(child)
    signed_in.post(f"/account/tokens/{stolen_id}/revoke/")
    statuses = [api.get("/account").status_code for api in (unrelated, stolen, child, grandchild)]
    assert statuses == [200, 401, 401, 401]
    assert len(events("token_revoked")) == 3


@pytest.mark.parametrize("revoker", ["old", "new"])
def test_a_program_can_replace_its_own_token(user, revoker):
    old, old_id = _token_made_with(Api(user))
    new, _ = _token_made_with(old)
    assert {"old": old, "new": new}[revoker].delete(f"/account/tokens/{old_id}").status_code == 204
    assert [api.get("/account").status_code for api in (old, new)] == [401, 200]


def test_the_token_command_makes_the_first_user_the_operator(django_user_model, project, capsys):
    for arguments in (["first"], ["second"], ["third", "--role", "runner"]):
        call_command("token", *arguments)
    people = [find_token(line).user for line in capsys.readouterr().out.splitlines()]
    assert [person.is_superuser for person in people] == [True, False, False]
    assert dict(project.memberships.values_list("user__username", "role")) == {
        "first": "admin",
        "third": "runner",
    }


@pytest.mark.parametrize("arguments", [[".."], ["ada", "--project", "typo"], ["ada", "--project", "\udcff"]])
def test_a_bad_name_or_a_mistyped_project_makes_nothing(django_user_model, project, arguments):
    with pytest.raises(CommandError) as raised:
        call_command("token", *arguments)
    assert (raised.value.returncode, django_user_model.objects.count(), Project.objects.count()) == (2, 0, 1)


def test_nobody_can_sign_up_as_two_dots(db):
    assert "a letter or a digit" in SignUpForm({"username": ".."}).errors["username"][0]
