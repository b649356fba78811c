"""The debate of `benchmarks.debate_work` as an experiment on a model server. Each figure is a whole command.

| Figure | What it is |
|---|---|
| debate_s | 500 tasks, against a server that answers in half a second |
| debate_cpu_s | Its CPU time against a server that answers at once |
| debate_unshared_cpu_s | The same with `share_calls = false`, so with as many calls as the peer makes |
| one_task_s | One task, against a server that answers at once; the median of three |
| one_slow_task_s | The same against the server that takes half a second, twice in a row |
"""

import json
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import debate_work as work
from benchmarks.harness import Archive, Figures, report
from benchmarks.model_server import ModelServer

SHARED_CALLS_A_TASK = work.CALLS_A_TASK - len(work.MEMBERS)


def write_spec(
    archive: Archive, server: ModelServer, tasks: int, head: str = "", run: str = "", member: str = ""
) -> Path:
    """`head`, `run` and `member` are further lines for those tables."""
    rows = (f"t{number},{work.question(number)},{work.GOLD}\n" for number in range(tasks))
    (archive.folder / "tasks.csv").write_text("id,goal,gold\n" + "".join(rows))
    lines = ['tasks = "tasks.csv"', "factors.peers = [false, true]", head]
    lines += ["[run]", "rounds = 2", "until = []", 'vote.type = "number"', run]
    for name in work.MEMBERS:
        lines += ["[[run.members]]", f'name = "{name}"', 'kind = "model"', 'model = "stand-in"']
        lines += [f'base_url = "{server.url}"', member]
    (spec := archive.folder / "debate.toml").write_text("\n".join(lines))
    return spec


def check_whole(printed: str, tasks: int) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(printed)
    assert (found["status"], found["tasks"], len(set(found["runs"]))) == ("finished", tasks, 2 * tasks)
    return found


def debate(server_seconds: float, tasks: int = work.TASKS, *, share_calls: bool = True) -> work.Clocks:
    with Archive() as archive, ModelServer(server_seconds) as server:
        spec = write_spec(archive, server, tasks, head="" if share_calls else "share_calls = false")
        assert archive.token  # Sets the database up, so that the command starts on an existing one.
        with work.clocks() as took:
            printed = archive.command("experiment", spec, "--json")
        check_whole(printed, tasks)
        calls_a_task = SHARED_CALLS_A_TASK if share_calls else work.CALLS_A_TASK
        assert server.counts()["answered"] == tasks * calls_a_task
    return took


def measure() -> Figures:
    return {
        "one_task_s": median(debate(0, tasks=1).seconds for _ in range(3)),
        "one_slow_task_s": median(debate(work.SERVER_SECONDS, tasks=1).seconds for _ in range(3)),
        "debate_s": debate(work.SERVER_SECONDS).seconds,
        "debate_cpu_s": debate(0).cpu_seconds,
        "debate_unshared_cpu_s": debate(0, share_calls=False).cpu_seconds,
    }


if __name__ == "__main__":
    report(measure)
