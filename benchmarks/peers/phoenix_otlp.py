"""Phoenix, on the very bytes that Swarmboard's receiver gets. It answers first, and stores spans later."""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial

from benchmarks import load, otlp_load
from benchmarks.servers import ServerProcess

OFFLINE = {"PHOENIX_TELEMETRY_ENABLED": "false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false"}


def serve(folder: str) -> ServerProcess:
    port = load.free_port()
    settings = {"PHOENIX_HOST": "127.0.0.1", "PHOENIX_PORT": str(port), "PHOENIX_WORKING_DIR": folder}
    env = {**os.environ, **OFFLINE, **settings, "PHOENIX_GRPC_PORT": str(load.free_port())}
    return ServerProcess(
        [sys.executable, "-m", "phoenix.server.main", "serve"], env, port, "/healthz", folder
    )


def measure() -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory(prefix="swarmboard-bench-") as folder,
        serve(folder) as server,
        closing(sqlite3.connect(f"file:{folder}/phoenix.db?mode=ro", uri=True)) as database,
    ):

        def readable(count: int) -> bool:
            """Asked of its database, so that the asking does not slow its one event loop."""
            return bool(database.execute("SELECT count(*) FROM spans").fetchone()[0] == count)

        return otlp_load.measure(server, partial(load.Client, server.port, otlp_load.HEADERS), readable)[0]


if __name__ == "__main__":
    print(json.dumps({f"phoenix_{name}": value for name, value in measure().items()}))
