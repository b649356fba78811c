"""The OTLP requests that Swarmboard, MLflow and Phoenix all get, byte for byte, and how they are timed.

Each span is a model call under the GenAI conventions. Each client and each batch has a trace of its own,
which is the kindest layout for the peers. The clock stops when every span can be read back.
"""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import load
from benchmarks.servers import ServerProcess

HEADERS = {"Content-Type": "application/x-protobuf"}
SINGLES_A_CLIENT = 200
BATCHES = 10
BEGAN_NS = 1_790_000_000 * 10**9
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 600

type Connect = Callable[[], load.Client]
type Readable = Callable[[int], bool]
"""Takes how many spans have been acknowledged in all, and says whether that many can be read."""


def trace_id(trace: str) -> bytes:
    return sha256(trace.encode()).digest()[:16]


def request(trace: str, numbers: Sequence[int]) -> bytes:
    """Span 0 is its trace's root."""
    made = ExportTraceServiceRequest()
    resource_spans = made.resource_spans.add()
    resource_spans.resource.attributes.add(key="service.name").value.string_value = "bench"
    spans = resource_spans.scope_spans.add().spans
    for number in numbers:
        start = BEGAN_NS + number * 10**9
        span = spans.add(
            trace_id=trace_id(trace),
            span_id=trace_id(f"{trace} {number}")[:8],
            parent_span_id=trace_id(f"{trace} 0")[:8] if number else b"",
            name="chat stand-in",
            start_time_unix_nano=start,
            end_time_unix_nano=start + 10**8,
        )
        strings = {
            "gen_ai.operation.name": "chat",
            "gen_ai.agent.name": f"agent {number % 3}",
            "gen_ai.request.model": "stand-in",
            "gen_ai.input.messages": _message("user", load.text(number - 1) if number else "Begin."),
            "gen_ai.output.messages": _message("assistant", load.text(number)),
        }
        for key, value in strings.items():
            span.attributes.add(key=key).value.string_value = value
        for key in ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"):
            span.attributes.add(key=key).value.int_value = 80
    return bytes(made.SerializeToString())


def measure(
    server: ServerProcess, connect: Connect, readable: Readable
) -> tuple[dict[str, float], dict[str, int]]:
    """Returns the figures, and how many spans each trace was sent."""
    clients = [f"client {number}" for number in range(load.CLIENTS)]
    batches = [f"batch {number}" for number in range(BATCHES)]
    sent: dict[str, int] = {}

    def timed(name: str, spans_by_trace: dict[str, int], by_client: list[list[bytes]]) -> dict[str, float]:
        sent.update(spans_by_trace)
        count, cpu_before = sum(spans_by_trace.values()), server.cpu_seconds()
        seconds = _seconds_until_readable(connect, by_client, lambda: readable(sum(sent.values())))
        cpu_ms = (server.cpu_seconds() - cpu_before) * 1000
        return {f"otlp_{name}_spans_per_s": count / seconds, f"otlp_{name}_span_cpu_ms": cpu_ms / count}

    def singly(traces: list[str], count: int) -> tuple[dict[str, int], list[list[bytes]]]:
        return dict.fromkeys(traces, count), [[request(trace, [n]) for n in range(count)] for trace in traces]

    timed("warming", *singly([f"warming {client}" for client in clients], 5))
    figures = timed("single", *singly(clients, SINGLES_A_CLIENT))
    bodies = [request(trace, range(load.BATCH)) for trace in batches]
    figures |= timed("batch", dict.fromkeys(batches, load.BATCH), [bodies])
    return figures, sent


def _seconds_until_readable(
    connect: Connect, by_client: list[list[bytes]], done: Callable[[], bool]
) -> float:
    def send(bodies: list[bytes]) -> None:
        client = connect()
        for body in bodies:
            client.send("POST", "/v1/traces", body)

    started = time.perf_counter()
    with ThreadPoolExecutor(len(by_client)) as pool:
        list(pool.map(send, by_client))
    while not done():
        if time.perf_counter() - started > PATIENCE_SECONDS:
            raise RuntimeError("Some spans were acknowledged, and never became readable.")
        time.sleep(POLL_SECONDS)
    return time.perf_counter() - started


def _message(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
