"""Reads OTLP's trace requests, as protobuf or JSON, through the official definitions."""

import base64
import math
import re
from collections.abc import Iterable
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from boards.text import storable_json
from runs.traces.reading.spans import Sender, Span

TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8

_HEX_ID = re.compile(r"(?:[0-9a-fA-F]{16}){1,2}")
_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
_FAILED = trace_pb2.Status.STATUS_CODE_ERROR


class BadRequest(ValueError):
    pass


def request_from_protobuf(body: bytes) -> ExportTraceServiceRequest:
    try:
        return ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise BadRequest("The body is not an OTLP trace request in protobuf.") from None


def request_from_json(document: Any) -> ExportTraceServiceRequest:
    if not isinstance(document, dict):
        raise BadRequest("An OTLP trace request is a JSON object with `resourceSpans`.")
    document = storable_json(document)
    for resource in _listed(document, "resourceSpans", "resource_spans"):
        for scope in _listed(resource, "scopeSpans", "scope_spans"):
            for span in _listed(scope, "spans"):
                for holder in (span, *_listed(span, "links")):
                    _recode_ids(holder)
    try:
        return json_format.ParseDict(document, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError) as error:
        cause = str(error).rpartition("Failed to parse ")[2][:200].rstrip(".")
        raise BadRequest(f"The JSON is not an OTLP trace request: {cause}.") from None


def span_count(request: ExportTraceServiceRequest) -> int:
    return sum(len(scope.spans) for resource in request.resource_spans for scope in resource.scope_spans)


def spans_in(request: ExportTraceServiceRequest) -> list[Span]:
    """Leaves out any span whose ids are not valid, as it could be neither placed nor told from a repeat."""
    spans = []
    for resource_spans in request.resource_spans:
        resource = _attributes(resource_spans.resource.attributes)
        for scope_spans in resource_spans.scope_spans:
            sender = Sender(resource, scope_spans.scope.name)
            spans += [span for each in scope_spans.spans if (span := _span(each, sender))]
    return spans


def _listed(holder: dict[str, Any], *names: str) -> list[dict[str, Any]]:
    lists = [holder[name] for name in names if isinstance(holder.get(name), list)]
    return [item for items in lists for item in items if isinstance(item, dict)]


def _recode_ids(holder: dict[str, Any]) -> None:
    """OTLP writes ids in hexadecimal, where protobuf's own JSON, which some tools save, has base64."""
    for name in _ID_FIELDS:
        written = holder.get(name)
        if isinstance(written, str) and _HEX_ID.fullmatch(written):
            holder[name] = base64.b64encode(bytes.fromhex(written)).decode()


def _span(sent: trace_pb2.Span, sender: Sender) -> Span | None:
    trace, own, parent = sent.trace_id, sent.span_id, sent.parent_span_id
    if len(trace) != TRACE_ID_BYTES or len(own) != SPAN_ID_BYTES or not (any(trace) and any(own)):
        return None
    start = sent.start_time_unix_nano
    end = max(start, sent.end_time_unix_nano)
    parent_id = parent.hex() if any(parent) else ""
    span = Span(
        trace.hex(), own.hex(), parent_id, sent.name, start or end, end, _attributes(sent.attributes), sender
    )
    if sent.events:
        span.events = [(event.name, _attributes(event.attributes)) for event in sent.events]
    if sent.links:
        span.links = [f"{link.trace_id.hex()}/{link.span_id.hex()}" for link in sent.links]
    if sent.status.code == _FAILED:
        span.error = sent.status.message
    return span


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    # Most values are strings, and asking which kind a value is would take longer than reading it.
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "double_value" if not math.isfinite(value.double_value):
            return str(value.double_value)
    return getattr(value, kind)
