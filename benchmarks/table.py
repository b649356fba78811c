"""The figures against their targets, as Markdown. A row is left out if it lacks a figure."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from benchmarks.harness import Figures

TIMES = "\N{MULTIPLICATION SIGN}"
UNITS = {"per_s": "/s", "ms": " ms", "s": " s", "mb": " MB", "percent": "%", "ratio": TIMES, "ideal": TIMES}


class Race(NamedTuple):
    """Met when we are at least `times` as fast as the peer."""

    work: str
    ours: str
    peer: str
    theirs: str
    times: float
    lead_is: str = "as fast"

    def cells(self, figures: Figures) -> tuple[str, str, str, bool]:
        ratio = figures[self.ours] / figures[self.theirs]
        lead = ratio if self.ours.endswith("_per_s") else 1 / ratio
        if self.times < 1:
            found, target = f"{1 / lead:.1f}{TIMES} as long", f"within {1 / self.times:g}{TIMES}"
        else:
            found, target = f"{lead:.3g}{TIMES} {self.lead_is}", f"{self.times:g}{TIMES}"
        beside = f"{self.peer} {shown(self.theirs, figures)}: {found}"
        return shown(self.ours, figures), beside, target, lead >= self.times


class Limit(NamedTuple):
    """Met when the largest of the named figures is at most `most`."""

    work: str
    names: tuple[str, ...]
    most: float

    def cells(self, figures: Figures) -> tuple[str, str, str, bool]:
        worst = max(self.names, key=figures.__getitem__)
        target = f"at most {shown(worst, {worst: self.most})}"
        return shown(worst, figures), "", target, figures[worst] <= self.most


class Floor(NamedTuple):
    """Met when the figure is at least `least`."""

    work: str
    name: str
    least: float

    def cells(self, figures: Figures) -> tuple[str, str, str, bool]:
        target = f"at least {shown(self.name, {self.name: self.least})}"
        return shown(self.name, figures), "", target, figures[self.name] >= self.least


def shown(name: str, figures: Figures) -> str:
    value = figures[name]
    unit = next((unit for ending, unit in UNITS.items() if name.endswith(f"_{ending}")), "")
    digits = 3 if name.endswith("_ideal") else 2
    return (f"{value:,.0f}" if value >= 10 else f"{value:.{digits}g}") + unit


def table(figures: Figures) -> str:
    lines = ["| Work | Swarmboard | Peer | Target | Met |", "|---|---|---|---|---|"]
    for row in _rows(figures):
        with suppress(KeyError, ValueError):
            *cells, met = row.cells(figures)
            lines.append(f"| {row.work} | {' | '.join(cells)} | {'yes' if met else '**no**'} |")
    return "\n".join([*lines, "", *(f"    {name:<46}{shown(name, figures):>12}" for name in figures)])


def _rows(figures: Figures) -> Iterator[Race | Limit | Floor]:
    growth = [name for name in figures if name.endswith("_ratio")]
    searches = tuple(name for name in growth if "search" in name)
    lists = tuple(name for name in growth if name not in searches)
    tabs = tuple(
        name for name in figures if name.startswith("big_") and name.endswith("_ms") and "frame" not in name
    )
    yield Race("Single HTTP appends, 8 clients", "http_appends_per_s", "MLflow", "mlflow_appends_per_s", 4)
    yield Race("WebSocket appends, 8 clients", "ws_appends_per_s", "MLflow", "mlflow_appends_per_s", 15)
    yield Race("MCP appends, 8 clients", "mcp_appends_per_s", "MLflow", "mlflow_appends_per_s", 2)
    yield Race("Posts in batches of 500", "batch_posts_per_s", "MLflow", "mlflow_batch_posts_per_s", 4)
    yield Race("Post to viewer, p50, 100 viewers", "viewer_p50_ms", "MLflow", "mlflow_readable_p50_ms", 2)
    yield Race("1,000 viewers at 20 posts a second, p99", "crowd_p99_ms", "`websockets`", "bare_p99_ms", 0.1)
    yield Limit("Deliveries that those viewers lost", ("crowd_lost",), 0)
    yield Race("Reading 10,000 posts", "read_ms", "MLflow", "mlflow_read_ms", 8)
    yield Race("Start to ready", "start_s", "MLflow", "mlflow_start_s", 6)
    yield Limit("Idle memory, with the worker", ("idle_mb",), 220)
    yield Race(
        "30 instant members, 2,010 messages", "swarm_messages_per_s", "AutoGen", "autogen_messages_per_s", 2
    )
    yield Limit("That run on disk", ("swarm_disk_mb",), 20)
    yield Limit("A ring of 1,000 members against one of 250", ("ring_1000_to_250",), 5)
    yield Limit("Pages and lists at 1,000,000 posts against 10,000, the worst", lists, 2)
    yield Limit("Searches likewise, the worst", searches, 5)
    yield Limit("A run of 10,000 posts in Chromium, the slowest tab", tabs, 1000)
    yield Limit("Frames over 50 ms, scrolling it while posts arrive", ("big_slow_frames_percent",), 1)
    yield Limit("Post to an open page, p50", ("page_p50_ms",), 100)
    for peer in ("MLflow", "Phoenix"):
        for work, name, times in (
            ("Single OTLP spans until readable, 8 clients", "otlp_single_spans_per_s", 4),
            ("OTLP spans in batches of 500, until readable", "otlp_batch_spans_per_s", 3),
        ):
            yield Race(work, name, peer, f"{peer.lower()}_{name}", times)
    yield Limit("A span that names its agent to an open page, p50", ("otlp_page_p50_ms",), 100)
    yield Limit("Cones for 30 members and 70 rounds", ("cones_ms",), 1000)
    yield Limit("An experiment of 1,000 simulated runs", ("experiment_s",), 60)
    yield Limit("Its report page", ("report_page_ms",), 1000)
    yield Limit("Importing 100,000 messages", ("import_100000_s",), 30)
    yield from _model_server_rows()


def _model_server_rows() -> Iterator[Race | Limit | Floor]:
    yield Race("A debate on 500 tasks, with a server that takes 0.5 s", "debate_s", "Inspect", "inspect_s", 3)
    yield Race("The same, with Inspect at its best settings", "debate_s", "Inspect", "inspect_best_s", 2)
    yield Race(
        "Its CPU time, with an instant server", "debate_cpu_s", "Inspect", "inspect_cpu_s", 2.5, "less"
    )
    yield Race(
        "The same, with no call shared", "debate_unshared_cpu_s", "Inspect", "inspect_cpu_s", 1, "less"
    )
    yield Limit("A server with 8 slots that answers 429, over the ideal time", ("refusing_over_ideal",), 1.25)
    yield Limit("Requests that it refused", ("refusing_refused_percent",), 10)
    yield Limit("A server with 1 slot that queues, over the ideal time", ("queuing_over_ideal",), 1.25)
    yield Limit("Turns lost on those servers", ("refusing_lost_turns", "queuing_lost_turns"), 0)
    yield Floor("Calls in flight in one process", "many_in_flight", 1000)
    yield Limit("Its memory", ("many_mb",), 400)
    yield Limit("Its threads", ("many_threads",), 30)
    yield Limit("Its database connections", ("many_connections",), 20)
    yield Limit("Calls made twice by two workers on PostgreSQL", ("two_workers_extra_calls",), 0)
    yield Limit("Their calls in flight, under a ceiling of 12", ("two_workers_in_flight",), 12)
    yield Limit("An experiment of one task", ("one_task_s",), 2.5)
    yield Limit("A pattern scan of 10,000 runs", ("pattern_scan_s",), 10)
    yield Floor("A model scan's calls a second, against an experiment's", "scan_to_experiment_percent", 90)
    yield Floor("Attribution names the planted member, at 14 samples", "attribution_member_percent", 95)
    yield Floor("It names the planted post", "attribution_post_percent", 90)
    yield Limit("It blames somebody where nobody had influence", ("attribution_blamed_percent",), 5)
