"""What real frameworks sent, and the conversation that each reported itself."""

import lzma
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.traces.stand_in import LONG

FIRST_ROUND = [
    ("ann", "The tool says twelve.\nANSWER: 12"),
    ("bob", "I make it thirteen.\nANSWER: 13"),
    ("cy", f"{LONG}\nANSWER: 12"),
]
TWO_ROUNDS = [*FIRST_ROUND, FIRST_ROUND[0], ("bob", "You are right, ann.\nANSWER: 12"), FIRST_ROUND[2]]
EXPECTED = {
    "langgraph_openinference": (TWO_ROUNDS, (700, 70)),
    "langgraph_openllmetry": (TWO_ROUNDS, (700, 70)),
    "pydantic_ai": (TWO_ROUNDS, (700, 70)),
    "autogen_own_spans": (TWO_ROUNDS, (700, 70)),
    "autogen_openinference": (TWO_ROUNDS, (700, 70)),
    "openai_agents_openinference": (FIRST_ROUND, (400, 40)),
}


def captured(name):
    packed = (Path(__file__).with_name("captured") / f"{name}.pb.xz").read_bytes()
    return ExportTraceServiceRequest.FromString(lzma.decompress(packed))


def one_span_each(request):
    """A request for each span, in the order in which they ended."""
    singles = []
    for resource_spans in request.resource_spans:
        for scope_spans in resource_spans.scope_spans:
            for span in scope_spans.spans:
                single = ExportTraceServiceRequest()
                own = single.resource_spans.add(resource=resource_spans.resource)
                own.scope_spans.add(scope=scope_spans.scope, spans=[span])
                singles.append((span.end_time_unix_nano, single))
    return [single for _, single in sorted(singles, key=lambda pair: pair[0])]


def joined(requests):
    whole = ExportTraceServiceRequest()
    for request in requests:
        whole.MergeFrom(request)
    return whole
