"""Each test breaks something under load. `Traffic.lost_nothing` says what must hold afterwards."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from tests.hosting.traffic import Traffic
from tests.support.processes import COMMAND, eventually
from tests.support.requiring import require


def test_a_web_process_is_killed(either):
    with Traffic(either.start()) as traffic:
        for web in either.webs:
            traffic.goes_on()
            failed = traffic.failures["connection"]
            web.kill()
            eventually(lambda failed=failed: traffic.failures["connection"] > failed)
            web.start()
        traffic.lost_nothing()


def test_a_worker_is_killed(either):
    with Traffic(either.start(webs=1, workers=1)) as traffic:
        traffic.goes_on()
        either.start(webs=0, workers=1).workers[0].kill()
        traffic.lost_nothing()
        assert either.api("GET", f"/runs/{traffic.swarm['id']}/entries?type=resumed")["entries"]


def test_serve_replaces_its_own_worker(local):
    web = local.serve()
    with Traffic(local) as traffic:
        traffic.goes_on()
        (worker,) = psutil.Process(web.process.pid).children()
        worker.kill()
        traffic.lost_nothing()


def test_redis_restarts(hosted, redis):
    with Traffic(hosted.start()) as traffic:
        traffic.goes_on()
        redis.kill()
        traffic.goes_on()
        redis.start()
        traffic.lost_nothing()
        assert not traffic.failures


def test_postgresql_crashes_and_restarts(hosted, postgresql):
    with Traffic(hosted.start()) as traffic:
        traffic.goes_on()
        postgresql.crash()
        eventually(lambda: traffic.failures["unavailable"] > 5)
        health = httpx.get(f"{hosted.webs[0].url}/healthz")
        postgresql.start()
        assert health.status_code == 503
        traffic.lost_nothing()


def test_the_disk_fills_up(local, tmp_path):
    """The server gets a small disk over its data folder, in a mount namespace that ends with it."""
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    allowed = shutil.which("unshare") and subprocess.run([*own_mounts, "true"]).returncode == 0
    require(allowed, "This system allows no mount namespaces")
    assert local.token
    prepared = shutil.copytree(local.folder, tmp_path / "prepared")
    script = (
        'mount -t tmpfs -o size=64m tmpfs "$SWARMBOARD_DATA" && cp -a "$0/." "$SWARMBOARD_DATA" && exec "$@"'
    )
    web = local.serve(command=[*own_mounts, "sh", "-c", script, prepared, *COMMAND])
    filler = Path(f"/proc/{web.process.pid}/root{local.folder}/filler")
    with Traffic(local) as traffic:
        traffic.goes_on()
        with suppress(OSError):
            filler.write_bytes(bytes(64 * 2**20))
        # SQLite writes on for a while, in the space that its log already has.
        _flood(local, traffic, until=lambda: traffic.failures["unavailable"] > 20)
        assert local.all_posts(traffic.run)
        filler.unlink()
        traffic.lost_nothing()


def test_the_clock_jumps_back(local, tmp_path):
    library = require(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None), "No libfaketime")
    offset = tmp_path / "offset"
    offset.write_text("+0")
    local.env |= {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    with Traffic(local.start(webs=2, workers=1)) as traffic:
        traffic.goes_on()
        local.workers[0].kill()
        offset.write_text("-1h")
        local.workers[0].start()
        traffic.lost_nothing()
    times = [post["at"] for post in local.all_posts(traffic.run)]
    assert times == sorted(times)
    clock = subprocess.check_output([sys.executable, "-c", "import time; print(time.time())"], env=local.env)
    assert float(clock) < offset.stat().st_mtime


def test_twenty_viewers_stop_reading(local):
    with Traffic(local.start(webs=1, workers=1)) as traffic, ExitStack() as sockets:
        stalled = [sockets.enter_context(traffic.socket(max_queue=1, compression=None)) for _ in range(20)]
        for socket in stalled[:10]:
            socket.send(json.dumps({"ack": 0}))
        traffic.goes_on()
        before = local.largest_process_mb()
        batches = iter(range(12))
        _flood(local, traffic, until=lambda: next(batches, None) is None)
        traffic.goes_on()
        # They are owed 240 MB in all. With no viewer, such a flood costs up to 70 MB, once.
        assert local.largest_process_mb() < before + 100
        traffic.lost_nothing()
        stored = local.all_posts(traffic.run)
        for socket in stalled:
            seen = []
            while len(seen) < len(stored):
                frame = json.loads(socket.recv(60))
                seen += frame["posts"]
                socket.send(json.dumps({"ack": frame["cursor"]}))
            assert seen == stored


def _flood(deployment, traffic, until):
    """Posts a megabyte at a time."""
    url = f"{deployment.webs[0].url}/api/v1/runs/{traffic.run['id']}/posts"
    headers = {"Authorization": f"Bearer {traffic.run['tokens']['ann']}"}

    def flooded():
        if until():
            return True
        drafts = [{"kind": "tell", "text": f"{next(traffic.turns)} {'long ' * 4000}"} for _ in range(50)]
        assert httpx.post(url, json=drafts, headers=headers, timeout=60).status_code in (200, 503)
        return False

    eventually(flooded)
