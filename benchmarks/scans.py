"""Scans of an archive of 10,000 runs with ten posts each. Each figure is for a whole command.

| Figure | What it is |
|---|---|
| pattern_scan_s | A pattern over every run |
| scan_calls_per_s | A question over 4,000 of them, on a server that answers in half a second |
| experiment_calls_per_s | The debate of `benchmarks.debate`, with about as many calls, on the same server |
| scan_to_experiment_percent | The first of those two rates, against the second |
| scan_in_flight, experiment_in_flight | The most calls at once |
"""

import json

from benchmarks import debate_work as work
from benchmarks.debate import check_whole, write_spec
from benchmarks.harness import Archive, Figures, report
from benchmarks.model_server import ModelServer

RUNS, ASKED_RUNS, POSTS = 10_000, 4_000, 10


def fill(archive: Archive, runs: int) -> None:
    archive.command(
        "shell", "--no-imports", "-c", f"from benchmarks.filling import fill; fill({runs}, {POSTS})"
    )


def scan(archive: Archive, runs: int, *lines: str) -> float:
    (spec := archive.folder / "scan.toml").write_text("\n".join(['label = "Found"', *lines]))
    printed, seconds = archive.timed("scan", spec, "--json")
    found = json.loads(printed)
    assert found["yes"] + found["no"] == runs, found
    return seconds


def busyness(name: str, server: ModelServer, seconds: float) -> Figures:
    counts = server.counts()
    return {
        f"{name}_calls_per_s": counts["answered"] / seconds,
        f"{name}_in_flight": counts["most_in_flight"],
    }


def measure() -> Figures:
    with Archive() as archive:
        assert archive.token  # Sets the database up, with its default project.
        fill(archive, ASKED_RUNS)
        with ModelServer(work.SERVER_SECONDS) as server:
            model = ['model = "stand-in"', f'base_url = "{server.url}"']
            figures = busyness("scan", server, scan(archive, ASKED_RUNS, 'question = "Is it so?"', *model))
        fill(archive, RUNS - ASKED_RUNS)
        figures["pattern_scan_s"] = scan(archive, RUNS, "pattern = '(?i)you.re right|vote: c'")
        with ModelServer(work.SERVER_SECONDS) as server:
            printed, seconds = archive.timed("experiment", write_spec(archive, server, work.TASKS), "--json")
            check_whole(printed, work.TASKS)
            figures |= busyness("experiment", server, seconds)
    share = figures["scan_calls_per_s"] / figures["experiment_calls_per_s"]
    return {**figures, "scan_to_experiment_percent": 100 * share}


if __name__ == "__main__":
    report(measure)
