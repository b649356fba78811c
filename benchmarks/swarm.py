"""30 instant members write 2,010 messages of 300 characters. Each round is on disk before the next begins.

| Figure | The clock, or the scales, cover |
|---|---|
| swarm_messages_per_s | All of `swarmboard run` on an existing database: start-up, and printing to a pipe |
| swarm_driver_messages_per_s | The same runs, from the board's opening to its last post: no start-up |
| swarm_worker_messages_per_s | From queueing the run for the worker of a `serve` until it is seen closed |
| swarm_disk_mb | The whole data folder after one run, with its indexes and any write-ahead log |
| swarm_10x_* | As above, for one run of ten times as many rounds |
| ring_1000_to_250 | A ring of 1,000 over one of 250, by the board's clock. In line with the edges is 4 |
| run_start_s | All of `swarmboard run` for one round |

The peer is `benchmarks/peers/autogen_team.py`, whose clock leaves out its start-up.
"""

import json
from pathlib import Path
from statistics import median

from benchmarks.harness import ROOM, Archive, Figures, report
from benchmarks.instant import MEMBERS, NAMES, ROUNDS

REPEATS = 3
# Only the command line may name a Python callable, so this run cannot be queued through the API.
_QUEUE_AND_WAIT = """
import time
from boards.models import Project
from runs.engine.lifecycle import create_run
from runs.spec.files import load_spec
from runs.tasks import enqueue
spec, project = load_spec({spec!r}), Project.objects.get(slug="default")
started = time.perf_counter()
enqueue(run := create_run(spec, project, trusted=True))
while not run.closed:
    time.sleep(0.02)
    run.refresh_from_db(fields=["status"])
print(run.id, time.perf_counter() - started)
"""


def measure() -> Figures:
    with Archive() as archive:
        assert archive.token
        timings = [_run(archive, ROUNDS)]
        disk_mb = _megabytes(archive.data)
        timings += [_run(archive, ROUNDS) for _ in range(REPEATS - 1)]
        start = median(_run(archive, 1)[0] for _ in range(REPEATS))
        with archive.serve():
            queued = median(_run_by_worker(archive) for _ in range(REPEATS))
    with Archive() as archive:
        assert archive.token
        large, _ = _run(archive, 10 * ROUNDS)
        large_disk_mb = _megabytes(archive.data)
        small_ring, large_ring = (_ring(archive, size) for size in (250, 1000))
    messages = MEMBERS * ROUNDS
    return {
        "swarm_messages_per_s": messages / median(whole for whole, _ in timings),
        "swarm_driver_messages_per_s": messages / median(driven for _, driven in timings),
        "swarm_worker_messages_per_s": messages / queued,
        "swarm_disk_mb": disk_mb,
        "swarm_10x_messages_per_s": 10 * messages / large,
        "swarm_10x_disk_mb": large_disk_mb,
        "ring_1000_to_250": large_ring / small_ring,
        "run_start_s": start,
    }


def _run(archive: Archive, rounds: int) -> tuple[float, float]:
    """The seconds that the command took, and those on the board's own clock."""
    printed, seconds = archive.timed("run", _write_spec(archive, rounds))
    run_id = printed.partition("/runs/")[2].partition("/")[0]
    return seconds, _stored_posts(archive, run_id, rounds)[-1]["at"] / 1000


def _ring(archive: Archive, size: int) -> float:
    path = archive.folder / "ring.toml"
    member = f'{{name = "m", kind = "script", count = {size}, replies = ["One.", "Two.", "Three."]}}'
    path.write_text(f'goal = "Talk."\ntopology = "ring"\nmembers = [{member}]')
    posts = json.loads(archive.command("run", path, "--json"))["posts"]
    if len(posts) != 3 * size:
        raise RuntimeError(f"A ring of {size} stored {len(posts)} posts.")
    return float(posts[-1]["at"])


def _run_by_worker(archive: Archive) -> float:
    code = _QUEUE_AND_WAIT.format(spec=str(_write_spec(archive, ROUNDS)))
    run_id, seconds = archive.command("shell", "--no-imports", "-c", code).split()
    _stored_posts(archive, run_id, ROUNDS)
    return float(seconds)


def _stored_posts(archive: Archive, run_id: str, rounds: int) -> list[dict[str, int]]:
    posts: list[dict[str, int]] = json.loads(archive.command("show", run_id, "--json"))["posts"]
    if len(posts) != MEMBERS * rounds:
        raise RuntimeError(f"Run {run_id} stored {len(posts)} posts, and not {MEMBERS * rounds}.")
    return posts


def _write_spec(archive: Archive, rounds: int) -> Path:
    lines = ['goal = "Talk."', f"rounds = {rounds}", f"folder = {json.dumps(str(Path(__file__).parents[1]))}"]
    lines += ["[limits]", *(f"{cap} = {number}" for cap, number in ROOM.items())]
    for name in NAMES:
        lines += [
            "[[members]]",
            f'name = "{name}"',
            'kind = "python"',
            'callable = "benchmarks.instant:reply"',
        ]
    path = archive.folder / "swarm.toml"
    path.write_text("\n".join(lines))
    return path


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


if __name__ == "__main__":
    report(measure)
