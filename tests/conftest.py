import os
import shutil
from pathlib import Path

import pytest
from django.core.management.commands import flush
from django.db import connection
from hypothesis import HealthCheck, settings

from boards.models import Membership, Project
from tests.support.model_server import ModelServer
from tests.support.operator_file import OPERATOR
from tests.support.processes import Server
from tests.support.record import lift_triggers
from tests.support.requiring import require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

FAULT_MODULES = ("test_faults.py", "test_outages.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if item.path.name in FAULT_MODULES:
            item.add_marker("fault")


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    """The product has no way round its triggers, so tests lift them to clean up. `flush` puts them back."""
    handle = flush.Command.handle

    def lifted(self, **options):
        lift_triggers()
        return handle(self, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flush.Command, "handle", lifted)
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings_xdist_suffix(worker_id):
    """On SQLite each process has a data folder of its own, in which the file must keep the product's name."""
    if connection.vendor == "postgresql":
        connection.settings_dict["TEST"]["NAME"] = f"test_swarmboard_{worker_id}"


@pytest.fixture
def project(db):
    return Project.objects.get_or_create(slug="default", defaults={"name": "Default"})[0]


@pytest.fixture
def make_user(django_user_model, project):
    def make(name, role="admin", project=project):
        user = django_user_model.objects.create_user(name)
        if role:
            Membership.objects.create(project=project, user=user, role=role)
        return user

    return make


@pytest.fixture
def user(make_user):
    return make_user("ada")


@pytest.fixture
def signed_in(client, user):
    client.force_login(user)
    return client


@pytest.fixture
def server(transactional_db):
    """Daphne and a worker, as `swarmboard serve` starts them."""
    with Server() as started:
        yield started


@pytest.fixture
def browser(monkeypatch):
    from playwright.sync_api import sync_playwright

    paths = map(shutil.which, (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"))
    path = require(next(filter(None, paths), None), "Chromium is not installed")
    # Playwright keeps an event loop running in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield launched
        launched.close()


@pytest.fixture
def page(browser, server, signed_in):
    """A Chromium tab, signed in to `server` as `user`."""
    context = browser.new_context(base_url=server.url)
    context.add_cookies([{"name": "sessionid", "value": signed_in.session.session_key, "url": server.url}])
    return context.new_page()


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture
def configure(settings, tmp_path):
    """Writes the operator's file, in a data folder of this test's own."""
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return (settings.DATA_DIR / "swarmboard.toml").write_text


@pytest.fixture
def operator_file(settings):
    path = Path(settings.DATA_DIR) / "swarmboard.toml"
    path.write_text(OPERATOR)
    yield path
    path.unlink()


@pytest.fixture
def operator(django_user_model, project):
    return django_user_model.objects.create_superuser("root")
