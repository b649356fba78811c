"""OTLP spans into Swarmboard: how many become readable posts a second, and how soon one is on a page."""

import time
from functools import partial
from statistics import median

from benchmarks import load, otlp_load
from benchmarks.chromium import signed_in_page
from benchmarks.harness import Archive, Figures, report
from benchmarks.servers import ServerProcess
from benchmarks.viewers import NOTE_ARRIVALS

PAGE_SPANS = 30
SECONDS_BETWEEN = 0.2


def measure() -> Figures:
    with Archive() as archive, archive.serve() as server:
        token = archive.client(server).json("POST", "/api/v1/projects/default/ingest-tokens", {})["token"]
        connect = partial(load.Client, server.port, {**otlp_load.HEADERS, "Authorization": f"Bearer {token}"})

        def readable(count: int) -> bool:
            runs = archive.client(server).json("GET", "/api/v1/runs")["results"]
            return sum(run["post_count"] for run in runs) == count

        figures, _ = otlp_load.measure(server, connect, readable)
        return {**figures, "otlp_page_p50_ms": median(page_delays_ms(archive, server, connect()))}


def page_delays_ms(archive: Archive, server: ServerProcess, sender: load.Client) -> list[float]:
    """From just before a span is sent, until its post is in the document of an open run page."""
    sender.send("POST", "/v1/traces", otlp_load.request("watched", [0]))
    listing = f"/api/v1/runs?q={otlp_load.trace_id('watched').hex()[:8]}"
    while not (runs := archive.client(server).json("GET", listing)["results"]):
        time.sleep(otlp_load.POLL_SECONDS)
    with signed_in_page(archive, server) as page:
        page.goto(f"/runs/{runs[0]['id']}/")
        page.wait_for_selector("body[data-connection=open]")
        page.evaluate(NOTE_ARRIVALS)
        sent = {}
        for number in range(1, PAGE_SPANS + 1):
            body = otlp_load.request("watched", [number])
            sent[f"p{number + 1}"] = time.time()
            sender.send("POST", "/v1/traces", body)
            time.sleep(SECONDS_BETWEEN)
        page.wait_for_selector(f"#p{PAGE_SPANS + 1}")
        arrivals = page.evaluate("arrivals")
    return [arrivals[post] - at * 1000 for post, at in sent.items()]


if __name__ == "__main__":
    report(measure)
