"""From just before a post is sent, until a viewer has it. Viewers parse each frame, and ack as pages do."""

import asyncio
import gc
import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import uvloop
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.chromium import signed_in_page
from benchmarks.harness import Archive, Figures, default_environment, report
from benchmarks.interfaces import draft, open_socket
from benchmarks.load import free_port, percentile
from benchmarks.servers import ServerProcess
from swarmboard.open_files import raise_open_file_limit

POSTS_PER_SECOND = 20
POSTS = 200
PAGE_POSTS = 60
GRACE_SECONDS = 10
ACK_EVERY = 64 * 1024

NOTE_ARRIVALS = """() => {
  window.arrivals = {};
  new MutationObserver((changes) => {
    for (const { addedNodes } of changes) for (const { id } of addedNodes) arrivals[id] ??= Date.now();
  }).observe(document.getElementById("timeline"), { childList: true });
}"""


def measure(**settings: str) -> Figures:
    raise_open_file_limit()
    with Archive(**settings) as archive, archive.serve() as server:
        few, crowd = (delays_ms(archive, [server], viewers) for viewers in (100, 1000))
        page = page_delays_ms(archive, server)
    return {
        "viewer_p50_ms": median(few),
        "crowd_p50_ms": median(crowd),
        "crowd_p99_ms": percentile(crowd, 99),
        "crowd_lost": 1000 * POSTS - len(crowd),
        "bare_p99_ms": percentile(bare_delays_ms(1000), 99),
        "page_p50_ms": median(page),
    }


def measure_spread(**settings: str) -> Figures:
    """Posts go to one web process, and the 100 viewers are on another."""
    with Archive(**settings) as archive, ExitStack() as stack:
        servers = [stack.enter_context(archive.serve("--no-worker")) for _ in range(2)]
        return {"two_process_viewer_p50_ms": median(delays_ms(archive, servers, 100))}


def delays_ms(archive: Archive, servers: Sequence[ServerProcess], viewers: int) -> list[float]:
    run, post = _poster(archive, servers[0])
    return uvloop.run(_watch(lambda: open_socket(servers[-1], run, archive.token), viewers, post))


def bare_delays_ms(viewers: int) -> list[float]:
    port, root = free_port(), str(Path(__file__).parents[1])
    command = [sys.executable, "-m", "benchmarks.bare_broadcast", str(port)]
    with (
        ServerProcess(command, default_environment(), port, "/healthz", root) as server,
        connect(f"ws://127.0.0.1:{port}/post", proxy=None) as poster,
    ):
        watching = _watch(lambda: open_socket(server, "", ""), viewers, lambda d: poster.send(json.dumps(d)))
        return uvloop.run(watching)


def page_delays_ms(archive: Archive, server: ServerProcess) -> list[float]:
    """Until the post is in the document of an open run page."""
    run, post = _poster(archive, server)
    with signed_in_page(archive, server) as page:
        page.goto(f"/runs/{run}/")
        page.wait_for_selector("body[data-connection=open]")
        page.evaluate(NOTE_ARRIVALS)
        sent = _post_steadily(post, PAGE_POSTS, per_second=5, clock=time.time)
        page.wait_for_selector(f"#p{PAGE_POSTS}")
        arrivals = page.evaluate("arrivals")
    return [arrivals[f"p{number}"] - at * 1000 for number, at in enumerate(sent, 1)]


def _poster(archive: Archive, server: ServerProcess) -> tuple[str, Callable[[object], object]]:
    run, (token,) = archive.open_run(server)
    client = archive.client(server, token)
    return run, lambda draft: client.json("POST", f"/api/v1/runs/{run}/posts", draft)


async def _watch(join: Callable, viewers: int, post: Callable[[object], object]) -> list[float]:
    """One delay for each post that reached a viewer in its turn."""
    sockets: list[ClientConnection] = []
    for _ in range(viewers // 50):
        sockets += await asyncio.gather(*(join() for _ in range(50)))
    arrivals: list[list[float]] = [[] for _ in sockets]
    reading = [asyncio.create_task(_read(*viewer)) for viewer in zip(sockets, arrivals, strict=True)]
    await asyncio.sleep(2)
    gc.disable()
    try:
        sent = await asyncio.to_thread(_post_steadily, post, POSTS, POSTS_PER_SECOND, time.perf_counter)
        await asyncio.wait(reading, timeout=GRACE_SECONDS)
    finally:
        gc.enable()
    await asyncio.gather(*(socket.close() for socket in sockets))
    return [(at - sent[index]) * 1000 for seen in arrivals for index, at in enumerate(seen)]


async def _read(socket: ClientConnection, arrivals: list[float]) -> None:
    unacknowledged = ACK_EVERY
    with suppress(ConnectionClosed):
        while len(arrivals) < POSTS:
            frame = json.loads(data := await socket.recv())
            for post in frame["posts"]:
                if post["id"] != f"p{len(arrivals) + 1}":
                    return
                arrivals.append(time.perf_counter())
            if (unacknowledged := unacknowledged + len(data)) >= ACK_EVERY:
                unacknowledged = 0
                await socket.send(json.dumps({"ack": frame["cursor"]}))


def _post_steadily(post: Callable, count: int, per_second: int, clock: Callable[[], float]) -> list[float]:
    """The time at which each post was due, so that a slow reply to one counts against the next."""
    started = clock()
    due = []
    for number in range(count):
        planned = started + number / per_second
        late = clock() > planned
        time.sleep(max(0, planned - clock()))
        due.append(planned if late else clock())
        post(draft(number))
    return due


if __name__ == "__main__":
    report(measure)
