import shutil

import pytest

from tests.hosting.deployment import Deployment
from tests.support.requiring import require
from tests.support.services import PostgreSQL, Redis, postgresql_programs


@pytest.fixture(scope="package")
def postgresql():
    require(postgresql_programs(), "PostgreSQL is not installed")
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def redis():
    require(shutil.which("redis-server"), "Redis is not installed")
    with Redis() as server:
        yield server


@pytest.fixture
def local(tmp_path):
    with Deployment(tmp_path / "data") as deployment:
        yield deployment


@pytest.fixture
def hosted(tmp_path, postgresql, redis):
    with Deployment(
        tmp_path / "data", DATABASE_URL=postgresql.new_database(), REDIS_URL=redis.url
    ) as deployment:
        yield deployment


@pytest.fixture(params=["local", "hosted"])
def either(request):
    return request.getfixturevalue(request.param)
