"""MLflow's tracking server, on the very bytes that Swarmboard's receiver gets."""

import json
import os
import tempfile
import time
from functools import partial

from benchmarks import load, otlp_load
from benchmarks.peers.mlflow_traces import HEADERS, serve
from benchmarks.servers import ServerProcess

IDLE_CPU_SECONDS = 0.1
LONGEST_START_SECONDS = 60


def wait_until_idle(server: ServerProcess) -> None:
    """Its other web workers go on starting after the first healthy answer."""
    for _ in range(LONGEST_START_SECONDS):
        before = server.cpu_seconds()
        time.sleep(1)
        if server.cpu_seconds() - before < IDLE_CPU_SECONDS:
            return


def measure() -> dict[str, float]:
    # Its job runners have no part in taking spans, and would only compete with it for the processor.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with tempfile.TemporaryDirectory(prefix="swarmboard-bench-") as folder, serve(folder) as server:
        wait_until_idle(server)
        connect = partial(load.Client, server.port, HEADERS)
        # It stores spans before it answers. That is checked afterwards, off the clock.
        figures, sent = otlp_load.measure(server, connect, lambda count: True)
        for trace, count in sent.items():
            path = (
                f"/api/3.0/mlflow/traces/get?trace_id=tr-{otlp_load.trace_id(trace).hex()}&allow_partial=true"
            )
            if (found := len(connect().json("GET", path)["trace"]["spans"])) != count:
                raise RuntimeError(f"MLflow acknowledged {count} spans and has {found}.")
        return figures


if __name__ == "__main__":
    print(json.dumps({f"mlflow_{name}": value for name, value in measure().items()}))
