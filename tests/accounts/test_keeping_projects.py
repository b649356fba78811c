"""Renaming and archiving projects, and names that differ only a little."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from boards.models import Project
from runs.experiments.pages.starters import starters
from runs.kit.commands import BadInput, project_named
from swarmboard.accounts.roles import set_role
from swarmboard.demo.folder import mark_as_demo
from tests.support.api import Api
from tests.support.runs import new_run, script
from tests.support.trail import events

SPEC = {"goal": "Pick.", "members": [script("ann", "VOTE: Go")]}


def test_a_project_is_renamed_and_keeps_its_slug(signed_in, user):
    signed_in.post("/projects/default/rename/", {"name": "Vision lab"})
    assert "Not renamed" in signed_in.post("/projects/default/rename/", {"name": " "}, follow=True).text
    assert events("project_renamed")[0].details == {"before": "Default", "after": "Vision lab"}
    changed = Api(user).patch("/projects/default", {"name": "Lab", "archived": True}).json()
    assert changed == {"slug": "default", "name": "Lab", "role": "admin", "archived": True}


def test_an_archived_project_can_be_read_and_takes_nothing_new(signed_in, user):
    run, api = new_run(script("ann", "VOTE: Go")), Api(user)
    signed_in.post("/projects/default/archive/")
    assert run.id not in signed_in.get("/").text
    assert run.id in signed_in.get("/?project=default").text
    assert signed_in.get(run.get_absolute_url()).status_code == 200
    design = {"project": "default", "spec": starters([])["talking"].spec, "tasks": "goal\nOne?"}
    refused = [
        api.post("/runs", SPEC),
        signed_in.get("/runs/new/"),
        signed_in.post("/experiments/new/", design),
        signed_in.post("/imports/", {"project": "default", "file": SimpleUploadedFile("a.json", b"[]")}),
    ]
    assert [response.status_code for response in refused] == [403] * 4
    with pytest.raises(BadInput, match="is archived"):
        project_named("default", create=True)
    signed_in.post("/projects/default/restore/")
    assert api.post("/runs", SPEC).status_code == 201


def test_slugs_cannot_differ_only_in_case(operator):
    assert Api(operator).post("/projects", {"slug": "vision", "name": "Vision"}).status_code == 201
    assert Api(operator).post("/projects", {"slug": "Vision", "name": "Vision"}).status_code == 409
    with pytest.raises(BadInput, match="differs only in case"):
        project_named("VISION", create=True)
    assert list(Project.objects.values_list("slug", flat=True)) == ["default", "vision"]


def test_a_stale_page_does_not_put_back_someone_who_was_removed(client, operator, make_user, project):
    set_role(project, make_user("bo", "viewer"), None, by=operator)
    client.force_login(operator)
    saved = client.post("/projects/default/people/bo/role/", {"role": "runner"}, follow=True)
    assert "bo is no longer in Default. Nothing was changed." in saved.text
    assert not project.memberships.exists()


def test_login_says_when_it_makes_a_user(make_user):
    make_user("grace")

    def warnings_of(name):
        call_command("login", name, stdout=StringIO(), stderr=(said := StringIO()))
        return said.getvalue()

    assert "There was no user grcae, so one was made. Did you mean grace?" in warnings_of("grcae")
    assert warnings_of("grace") == ""


def test_the_demo_does_not_advise_a_command_for_another_folder(client, db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    assert "swarmboard login" in client.get("/sign-in/used/").text
    mark_as_demo()
    for path in ("/sign-in/used/", "/sign-in/"):
        assert "swarmboard login" not in client.get(path).text
        assert "printed in its terminal" in client.get(path).text
