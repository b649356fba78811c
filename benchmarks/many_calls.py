"""The debate of `benchmarks.debate` on its own PostgreSQL: with many calls in flight, and on two workers.

| Figure | What it is |
|---|---|
| many_in_flight | The most calls at once, of 700 tasks on a server that answers in 8 s |
| many_mb, many_threads, many_connections | The most that the process had, sampled five times a second |
| two_workers_extra_calls | Calls beyond those that the design needs, as a cell that ran twice would make |
| two_workers_in_flight | The most calls at once at the server, whose `max_connections` is 12 |
| two_workers_lesser_percent | The part of the calls that the less busy worker made |
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from benchmarks.debate import SHARED_CALLS_A_TASK, check_whole, write_spec
from benchmarks.harness import COMMAND, Archive, Figures, report
from benchmarks.model_server import ModelServer
from tests.support.services import PostgreSQL, postgresql_programs

CEILING = 12


@contextmanager
def running(archive: Archive, *arguments: object, **env: str) -> Iterator[subprocess.Popen[bytes]]:
    with (archive.folder / "printed").open("ab") as printed:
        line = [*COMMAND, *map(str, arguments)]
        process = subprocess.Popen(line, env=archive.env | env, stdout=printed, stderr=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def in_flight(postgresql: PostgreSQL, tasks: int = 700) -> Figures:
    samples = []
    with Archive(DATABASE_URL=postgresql.new_database()) as archive, ModelServer(8) as server:
        with running(archive, "experiment", write_spec(archive, server, tasks), "--json") as command:
            process = psutil.Process(command.pid)
            while command.poll() is None:
                with suppress(psutil.Error):
                    peers = [each.raddr.port for each in process.net_connections() if each.raddr]
                    megabytes = process.memory_info().rss / 1e6
                    samples.append((megabytes, process.num_threads(), peers.count(postgresql.port)))
                time.sleep(0.2)
        check_whole((archive.folder / "printed").read_text(), tasks)
        most_in_flight = server.counts()["most_in_flight"]
    most = (max(column) for column in zip(*samples, strict=True))
    names = ("many_mb", "many_threads", "many_connections")
    return {"many_in_flight": most_in_flight, **dict(zip(names, most, strict=True))}


def two_workers(postgresql: PostgreSQL, tasks: int = 150) -> Figures:
    with Archive(DATABASE_URL=postgresql.new_database()) as archive, ModelServer(0.1) as server:
        spec = write_spec(archive, server, tasks, member=f'max_connections = {CEILING}\napi_key_env = "KEY"')
        assert archive.token
        with running(archive, "worker", KEY="one"), running(archive, "worker", KEY="other"):
            check_whole(archive.command("experiment", spec, "--queue", "--json"), tasks)
        counts = server.counts()
    by_worker = [counts["answered_by_key"].get(f"bearer {key}", 0) for key in ("one", "other")]
    return {
        "two_workers_extra_calls": counts["answered"] - tasks * SHARED_CALLS_A_TASK,
        "two_workers_in_flight": counts["most_in_flight"],
        "two_workers_lesser_percent": 100 * min(by_worker) / counts["answered"],
    }


def measure() -> Figures:
    if not postgresql_programs():
        print("Left out, as PostgreSQL is not installed.", file=sys.stderr)
        return {}
    with PostgreSQL() as postgresql:
        return in_flight(postgresql) | two_workers(postgresql)


if __name__ == "__main__":
    report(measure)
