import os

import pytest

from tests.released.installation import Installation
from tests.released.stored import FACTS, restore_dump, unpack
from tests.support.services import PostgreSQL, postgresql_programs


@pytest.fixture(scope="package")
def postgresql():
    if not postgresql_programs():
        give_up = pytest.fail if os.environ.get("SWARMBOARD_SKIP_NOTHING") else pytest.skip
        give_up("PostgreSQL is not installed")
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database. No address means SQLite."""
    return request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else ""


@pytest.fixture(scope="module")
def archive(database_url, tmp_path_factory):
    """A copy of the released archive for each module, served with no worker."""
    folder = unpack("data.tar.xz", tmp_path_factory.mktemp("released"))
    if database_url:
        (folder / "swarmboard.sqlite3").unlink()
        restore_dump(database_url)
    with Installation(folder, database_url, FACTS["user_tokens"]["ada"]) as site:
        site.serve()
        yield site
