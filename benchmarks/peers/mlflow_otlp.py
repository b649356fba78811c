"""MLflow's tracking server, on the very bytes that Swarmboard's receiver gets."""

import json
import tempfile
import time
from functools import partial

import psutil

from benchmarks import load, otlp_load
from benchmarks.peers.mlflow_traces import HEADERS, serve

IDLE_PERCENT = 5
LONGEST_START_SECONDS = 90


def wait_until_idle(pid: int) -> None:
    """Its helper processes go on starting after the first healthy answer."""
    parent, before = psutil.Process(pid), 0.0
    for _ in range(LONGEST_START_SECONDS // 2):
        used = sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(recursive=True)))
        if used - before < 2 * IDLE_PERCENT / 100:
            return
        before = used
        time.sleep(2)


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="swarmboard-bench-") as folder, serve(folder) as server:
        wait_until_idle(server.process.pid)
        connect = partial(load.Client, server.port, HEADERS)
        # It stores spans before it answers. That is checked afterwards, off the clock.
        figures, sent = otlp_load.measure(connect, lambda count: True)
        for trace, count in sent.items():
            path = (
                f"/api/3.0/mlflow/traces/get?trace_id=tr-{otlp_load.trace_id(trace).hex()}&allow_partial=true"
            )
            if (found := len(connect().json("GET", path)["trace"]["spans"])) != count:
                raise RuntimeError(f"MLflow acknowledged {count} spans and has {found}.")
        return figures


if __name__ == "__main__":
    print(json.dumps({f"mlflow_{name}": value for name, value in measure().items()}))
