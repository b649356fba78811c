"""The debate of `benchmarks.debate`, at its defaults, on servers that can take little.

`refusing` has 8 slots of 0.25 s, and answers 429 beyond them. `queuing` has one slot of 0.1 s, and keeps the
other calls waiting; there a turn may take only 3 s, so that a long queue would show.

| Figure | What it is |
|---|---|
| NAME_over_ideal | From the first request until the command exits, over the time with no slot ever idle |
| NAME_refused_percent | Of all requests |
| NAME_lost_turns | Turns that timed out or failed, and runs that had to be redone |
"""

import time

from benchmarks.debate import SHARED_CALLS_A_TASK, check_whole, write_spec
from benchmarks.harness import Archive, Figures, report
from benchmarks.model_server import ModelServer


def on_small_server(name: str, seconds: float, slots: int, tasks: int, *, queues: bool) -> Figures:
    with Archive() as archive, ModelServer(seconds, slots, queues=queues) as server:
        spec = write_spec(archive, server, tasks, run='turn_timeout = "3s"' if queues else "")
        found = check_whole(archive.command("experiment", spec, "--json"), tasks)
        ended_at, counts = time.time(), server.counts()
    ideal_seconds = tasks * SHARED_CALLS_A_TASK * seconds / slots
    lost = sum(arm["quality"]["failed_turns"] + arm["quality"]["redone_runs"] for arm in found["arms"])
    return {
        f"{name}_over_ideal": (ended_at - counts["first_at"]) / ideal_seconds,
        f"{name}_refused_percent": 100 * counts["refused"] / (counts["refused"] + counts["answered"]),
        f"{name}_lost_turns": lost,
    }


def measure() -> Figures:
    refusing = on_small_server("refusing", 0.25, slots=8, tasks=80, queues=False)
    return refusing | on_small_server("queuing", 0.1, slots=1, tasks=25, queues=True)


if __name__ == "__main__":
    report(measure)
