"""Walks every URL of the admin as every kind of caller."""

import re

from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client

from runs.sharing.links import create_share_link
from swarmboard.accounts.users import sign_in_path
from tests.access.world import CALLERS, EVERYTHING, World


def paths(world):
    """Each pattern, with a real row's id where it takes one."""
    yield from ("/admin/", "/admin/boards/", "/admin/no/such/page/", f"/admin/r/1/{world.run.id}/")
    yield from (
        f"/admin/{url.pattern}"
        for url in admin.site.get_urls()
        if url.callback and "<" not in str(url.pattern)
    )
    for model, model_admin in admin.site._registry.items():
        row, start = (
            model._default_manager.last(),
            f"/admin/{model._meta.app_label}/{model._meta.model_name}/",
        )
        yield from (start + re.sub("<.*>", str(row.pk), str(url.pattern)) for url in model_admin.urls)


def test_the_admin_is_for_operators_alone(project):
    world = World(project)
    world.token("admin", world.run)
    create_share_link(world.run, by=world.admin)
    sign_in_path(world.admin)
    Client().post("/sign-in/", {"username": "admin", "password": "wrong"})
    User.objects.filter(username="admin").update(is_staff=True)
    every_path = [path for path in paths(world) if path != "/admin/logout/"]
    for caller in CALLERS:
        client, token = world.browser(caller, world.run), world.token(caller, world.run)
        for path in every_path:
            response = client.get(path, headers={"Authorization": f"Bearer {token}"})
            if caller == "operator":
                is_page = re.fullmatch(r"/admin/(boards/|\w+/\w+/(\w+/(change|history)/)?)?", path)
                assert response.status_code == 200 or ((not is_page) and response.status_code < 500), path
                continue
            to_sign_in = re.match("/sign-in/|/admin/login/", response.get("Location", ""))
            assert to_sign_in or response.status_code == 403, (caller, path)
            assert not any(canary in response.text for canary in EVERYTHING)
