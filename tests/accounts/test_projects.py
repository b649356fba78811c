import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from runs.models import SharedRun
from runs.sharing.links import create_share_link
from swarmboard.accounts.invitations import invite
from tests.support.accounts import SIGN_UP
from tests.support.api import Api
from tests.support.runs import finished_run, new_run, script
from tests.support.trail import events


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def test_an_invitation_lets_one_newcomer_in(signed_in, project):
    link = signed_in.post("/projects/default/", {"role": "runner", "label": "A student"}).context["link"]
    assert link not in signed_in.get("/projects/default/").text
    browser = Client()
    assert browser.post(link, {**SIGN_UP, "username": "ADA"}).context["form"].errors.keys() == {"username"}
    assert browser.post(link, SIGN_UP).url == "/"
    assert browser.get("/runs/new/").status_code == 200
    assert Client().post(link, {**SIGN_UP, "username": "second"}).status_code == 404
    assert roles(project) == {"ada": "admin", "newcomer": "runner"}
    assert not User.objects.get(username="newcomer").is_superuser
    assert events("role_changed")[0].details == {"user": "newcomer", "before": None, "after": "runner"}


@pytest.mark.parametrize("ending", ["expired", "revoked", "sender demoted"])
def test_an_ended_invitation_makes_no_account(client, user, make_user, project, ending):
    api = Api(make_user("other"))
    invitation, link = invite(project, "admin", by=user)
    if ending == "expired":
        project.invitations.update(expires_at=timezone.now())
    elif ending == "revoked":
        api.delete(f"/projects/default/invitations/{invitation.pk}")
    else:
        api.put("/projects/default/people/ada", {"role": "runner"})
    assert client.post(link, SIGN_UP).status_code == 404
    assert not User.objects.filter(username="newcomer").exists()


def test_an_invitation_never_lowers_a_role(user, make_user, project):
    _, link = invite(project, "reviewer", by=user)
    assert Api(user).post("/invitations/accept", {"url": link}).json()["role"] == "admin"
    assert (
        Api(make_user("bo", "viewer")).post("/invitations/accept", {"url": link}).json()["role"] == "reviewer"
    )


def test_a_project_keeps_its_last_admin(user, make_user, project):
    api = Api(user)
    make_user("bo", "viewer")
    assert api.delete("/projects/default/people/ada").json()["code"] == "last_admin"
    assert api.put("/projects/default/people/ada", {"role": "viewer"}).status_code == 409
    api.put("/projects/default/people/bo", {"role": "admin"})
    assert api.delete("/projects/default/people/ada").status_code == 204
    assert roles(project) == {"bo": "admin"}


def test_only_an_operator_adds_someone_uninvited(user, operator, make_user):
    make_user("outsider", None)
    statuses = [
        Api(by).put("/projects/default/people/outsider", {"role": "viewer"}).status_code
        for by in (user, operator)
    ]
    assert statuses == [404, 200]


def test_a_short_name_is_used_once(operator):
    api, project = Api(operator), {"slug": "lab", "name": "Lab"}
    assert [api.post("/projects", project).status_code for _ in range(2)] == [201, 409]
    assert [event.project for event in events("project_created")] == ["lab"]


@pytest.fixture
def run(project):
    return finished_run(script("ann", "VOTE: Go"), vote={"gold": "Go"})


def test_a_share_link_opens_the_tabs_but_does_not_give_gold_away(signed_in, user, run):
    url = Api(user).post(f"/runs/{run.id}/share-links", {"days": 2}).json()["url"]
    assert "Correct." in signed_in.get(url).text
    visitor = Client()
    for response in (visitor.get(url), visitor.get(f"/runs/{run.id}/votes/")):
        assert "Agreed on" in response.text
        assert "Correct." not in response.text
        assert "no-store" in response["Cache-Control"]
    assert events("share_link_created")[0].details["days"] == 2


def test_a_shared_runs_spec_can_be_read_and_holds_nothing_hidden(project):
    member = {**script("ann", "secret"), "persona": "secret"}
    run = new_run(
        member, mode="goal", until=["check secret"], vote={"gold": "secret"}, limits={"max_posts": 9}
    )
    spec = SharedRun.objects.get(pk=run.id).spec
    assert (spec.caps.max_posts, spec.has_verifier, spec.members[0].kind) == (9, True, "script")
    assert "secret" not in repr(spec)


@pytest.mark.parametrize("ending", ["expired", "revoked", "maker demoted"])
def test_an_ended_share_link_ends_for_those_who_have_opened_it(client, user, make_user, run, ending):
    link, secret = create_share_link(run, by=make_user("bo", "runner"))
    assert client.get(run.get_absolute_url(), {"share": secret}).status_code == 200
    if ending == "expired":
        run.share_links.update(expires_at=timezone.now())
    elif ending == "revoked":
        Api(user).delete(f"/runs/{run.id}/share-links/{link.pk}")
    else:
        Api(user).put("/projects/default/people/bo", {"role": "reviewer"})
    for query in ({}, {"share": secret}):
        ended = client.get(run.get_absolute_url(), query)
        assert (ended.status_code, "no longer works" in ended.text) == (404, True)
