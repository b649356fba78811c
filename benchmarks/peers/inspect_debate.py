"""The work of `benchmarks.debate` in Inspect AI, against a server that answers in half a second.

The clock covers all of `inspect eval`, which keeps its usual log. It runs once at its defaults, and once with
its limits raised, no display, and its log written once, at the end.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.debate_work import CALLS_A_TASK, SERVER_SECONDS, TASKS, Clocks, clocks
from benchmarks.model_server import ModelServer

BEST = (
    "--max-connections=256",
    "--max-samples=128",
    "--display=none",
    "--no-log-realtime",
    "--log-buffer=1000",
)
ROOT = Path(__file__).parents[2]


def evaluate(server_seconds: float, *settings: str, tasks: int = TASKS) -> Clocks:
    with ModelServer(server_seconds) as server, tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "inspect_ai._cli.main", "eval", "benchmarks/peers/inspect_task.py"]
        line += [
            "-T",
            f"tasks={tasks}",
            "--model=openai-api/bench/stand-in",
            f"--log-dir={folder}",
            *settings,
        ]
        given = {"BENCH_BASE_URL": server.url, "BENCH_API_KEY": "none", "XDG_DATA_HOME": folder}
        env = {**os.environ, **given, "PYTHONPATH": str(ROOT)}
        with clocks() as took:
            subprocess.run(line, env=env, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        assert server.counts()["answered"] == tasks * CALLS_A_TASK
    return took


if __name__ == "__main__":
    evaluate(0, tasks=1)  # So that no clock covers a first start, with nothing cached.
    runs = {"inspect_s": evaluate(SERVER_SECONDS), "inspect_best_s": evaluate(SERVER_SECONDS, *BEST)}
    print(json.dumps({name: round(took.seconds, 2) for name, took in runs.items()}))
