"""Delivery between processes, with a real Redis that comes and goes, and a database that hangs up."""

import shutil
import sys
from contextlib import suppress

import pytest
from django.db import connection

from boards.handle import BoardHandle
from tests.support.processes import Background, Server, eventually, free_port
from tests.support.requiring import require
from tests.support.site import Site, receive_until, tell

# With the poll out of the way, only Redis can bring a post.
NO_POLL = """
import swarmboard
swarmboard.setup()
from runs.live import hub
hub.POLL_SECONDS = hub.POLL_BEHIND_REDIS_SECONDS = 3600
from swarmboard.cli import main
main()
"""
POST_AND_STAY = """
import time
from boards.handle import BoardHandle
BoardHandle({!r}).post("ann", dict(kind="tell", text={!r}))
time.sleep(120)
"""


@pytest.fixture
def redis(tmp_path):
    program, port = require(shutil.which("redis-server"), "Redis is not installed"), free_port()
    with Background(
        "--port", port, "--bind", "127.0.0.1", "--save", "", command=[program], cwd=tmp_path
    ) as it:
        it.port, it.setting = port, {"REDIS_URL": f"redis://127.0.0.1:{port}"}
        yield it


def has_subscriber(redis):
    from redis import ConnectionError, Redis

    with suppress(ConnectionError), Redis("127.0.0.1", redis.port) as client:
        return client.pubsub_channels("*__group__*")


def test_another_process_wakes_viewers_through_redis_even_after_its_restart(redis, transactional_db, user):
    with Server("--no-worker", command=[sys.executable, "-c", NO_POLL], env=redis.setting) as server:
        site = Site(server, user)
        run = site.start("ann")
        with site.socket(run) as socket:
            for text in ("before", "after"):
                eventually(lambda: has_subscriber(redis))
                with Background("shell", "-c", POST_AND_STAY.format(run["id"], text), env=redis.setting):
                    assert receive_until(socket, 1)[0]["text"] == text
                redis.kill()
                assert site.post(run, "ann", tell(f"Redis is down {text}")).status_code == 201
                receive_until(socket, 1)
                redis.start()


def test_without_its_redis_a_server_polls(transactional_db, user):
    with Server("--no-worker", env={"REDIS_URL": f"redis://127.0.0.1:{free_port()}"}) as server:
        site = Site(server, user)
        run = site.start("ann")
        with site.socket(run) as socket:
            for text in ("one", "two"):
                BoardHandle(run["id"]).post("ann", tell(text))
                assert receive_until(socket, 1)[0]["text"] == text


def test_sockets_and_requests_outlive_their_database_connections(site):
    run = site.start("ann", "bob")
    with site.socket(run) as viewer, site.socket(run, "bob") as member:
        for text in ("one", "two", "three"):
            assert site.post(run, "ann", tell(text)).status_code == 201
            assert [receive_until(socket, 1)[0]["text"] for socket in (viewer, member)] == [text, text]
            if connection.vendor == "postgresql":
                connection.cursor().execute(
                    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
                    " WHERE datname = current_database() AND pid <> pg_backend_pid()"
                )
