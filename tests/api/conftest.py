import pytest

from tests.support.processes import Server
from tests.support.site import Site


@pytest.fixture(scope="package")
def shared_server(django_db_setup):
    """One Daphne for all these tests. It keeps nothing of a run that the database does not."""
    with Server("--no-worker") as server:
        yield server
        assert "Traceback" not in server.output


@pytest.fixture
def site(shared_server, transactional_db, user):
    site = Site(shared_server, user)
    with site.http:
        yield site
