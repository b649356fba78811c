"""Reads the spans in a JSON value from a file: OTLP's JSON, a flat list of spans, or Langfuse's export."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from runs.traces.reading.messages import first_of
from runs.traces.reading.spans import Sender, Span, as_text, decoded

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Any date since 1973 has at least this many nanoseconds, and no date before 5138 has as many microseconds.
_FEWEST_NS = 10**17
_LIST_KEYS = ("spans", "data", "observations", "traces")
_LANGFUSE_KINDS = ("GENERATION", "AGENT", "TOOL")


class BadSpan(ValueError):
    pass


def holds_spans(value: Any) -> bool:
    first = next(_records(value), None)
    return _is_otlp(first) or _is_flat_span(first) or _is_observation(first) or _is_langfuse_trace(first)


def spans_of(value: Any) -> Iterator[Span]:
    for record in _records(value):
        if _is_otlp(record):
            yield from _otlp_spans(record)
        elif _is_langfuse_trace(record):
            yield from _langfuse_trace(record)
        elif _is_observation(record):
            yield _observation(record, {})
        elif _is_flat_span(record):
            yield _flat_span(record)
        else:
            raise BadSpan("a record among the spans has no trace id and span id")


def _records(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and not _is_langfuse_trace(value):
        value = next((value[key] for key in _LIST_KEYS if isinstance(value.get(key), list)), value)
    yield from value if isinstance(value, list) else [value]


def _is_otlp(record: Any) -> bool:
    return isinstance(record, dict) and ("resourceSpans" in record or "resource_spans" in record)


def _otlp_spans(record: dict[str, Any]) -> list[Span]:
    # Imported late so that importing any other log does not load protobuf.
    from runs.traces.reading import otlp

    try:
        request = otlp.request_from_json(record)
    except otlp.BadRequest as error:
        raise BadSpan(str(error).rstrip(".")) from None
    spans = otlp.spans_in(request)
    if len(spans) < otlp.span_count(request):
        raise BadSpan("a span lacks a trace id of 16 bytes or a span id of 8")
    return spans


def _is_flat_span(record: Any) -> bool:
    return isinstance(record, dict) and all(_ids(record)) and ("attributes" in record or "name" in record)


def _ids(record: dict[str, Any]) -> tuple[str, str]:
    """The SDK's console exporter and Phoenix keep them under `context`."""
    holder = _table(record.get("context")) or record
    trace = first_of(holder, "trace_id", "traceId", "context.trace_id")
    return _id(trace), _id(first_of(holder, "span_id", "spanId", "context.span_id"))


def _flat_span(record: dict[str, Any]) -> Span:
    start = _nanoseconds(
        first_of(record, "start_time", "startTime", "start_time_unix_nano", "startTimeUnixNano")
    )
    end = _nanoseconds(first_of(record, "end_time", "endTime", "end_time_unix_nano", "endTimeUnixNano"))
    resource, status = _table(record.get("resource")), _table(record.get("status")) or record
    scope = _table(first_of(record, "scope", "instrumentation_scope")).get("name")
    columns = {
        key.removeprefix("attributes."): value for key, value in record.items() if "attributes." in key
    }
    span = Span(
        *_ids(record),
        parent=_id(first_of(record, "parent_span_id", "parentSpanId", "parent_id")),
        name=as_text(record.get("name")),
        start=start or end,
        end=max(start, end),
        attributes=_attributes(record.get("attributes")) | _attributes(columns),
        sender=Sender(_attributes(resource.get("attributes", resource)), as_text(scope)),
    )
    events = first_of(record, "events", "span_events")
    for event in map(_table, events if isinstance(events, list) else ()):
        span.events.append(
            (as_text(first_of(event, "name", "event_name")), _attributes(event.get("attributes")))
        )
    if str(first_of(status, "code", "status_code")).upper().endswith(("ERROR", "2")):
        span.error = as_text(first_of(status, "message", "description", "status_message"))
    return span


def _attributes(written: Any) -> dict[str, Any]:
    """Some tools nest attributes by the dots in their names, and some keep OTLP's list of pairs."""
    if isinstance(written, list):
        values = ((pair.get("key"), _table(pair.get("value")).values()) for pair in map(_table, written))
        return {as_text(key): next(iter(value), None) for key, value in values}
    flat: dict[str, Any] = {}
    for key, value in _table(decoded(written)).items():
        is_numbered = isinstance(value, list) and key.endswith(("_messages", "tool_calls", "contents"))
        inner = {str(index): item for index, item in enumerate(value)} if is_numbered else value
        if isinstance(inner, dict) and not key.endswith(("metadata", "value", "arguments", "result")):
            flat |= {f"{key}.{name}": item for name, item in _attributes(inner).items()}
        elif value is not None:
            flat[key] = value
    return flat


def _is_langfuse_trace(record: Any) -> bool:
    trace = _table(_table(record).get("trace")) or _table(record)
    observations = _table(record).get("observations") or trace.get("observations")
    if "id" not in trace or not isinstance(observations, list):
        return False
    return _is_observation(observations[0]) if observations else "timestamp" in trace


def _is_observation(record: Any) -> bool:
    if not isinstance(record, dict) or not {"id", "type"} <= record.keys():
        return False
    return {"traceId", "startTime"} <= record.keys() or {"trace_id", "start_time"} <= record.keys()


def _langfuse_trace(record: dict[str, Any]) -> Iterator[Span]:
    trace = _table(record.get("trace")) or record
    # The page's download lists them twice, and in older versions only one list has their content.
    listed = [*(record.get("observations") or ()), *(trace.get("observations") or ())]
    by_id: dict[str, dict[str, Any]] = {}
    for observation in listed:
        if not _is_observation(observation):
            raise BadSpan("an observation lacks its id, type, trace or start")
        given = {key: value for key, value in observation.items() if value is not None}
        by_id[as_text(observation["id"])] = given | by_id.get(as_text(observation["id"]), {})
    yield from (_observation(observation, trace) for observation in by_id.values())


def _observation(record: dict[str, Any], trace: dict[str, Any]) -> Span:
    rest = dict(record)
    metadata = dict(_table(decoded(rest.pop("metadata", None))))
    original = _attributes(metadata.pop("attributes", None))
    resource = _attributes(metadata.pop("resourceAttributes", None))
    kind, name = as_text(rest.pop("type")).upper(), as_text(rest.pop("name", None))
    usage = _table(first_of(rest, "usageDetails", "usage_details") or rest.get("usage"))
    cost = _table(first_of(rest, "costDetails", "cost_details")).get("total")
    read = {
        "langfuse.observation.type": kind if kind in _LANGFUSE_KINDS else None,
        "session.id": first_of(rest, "sessionId", "session_id") or first_of(trace, "sessionId", "session_id"),
        "input.value": _unquoted(rest.pop("input", None)),
        "output.value": _unquoted(rest.pop("output", None)),
        "gen_ai.request.model": first_of(rest, "model", "providedModelName"),
        "gen_ai.usage.input_tokens": _tokens(usage, "input", rest.get("promptTokens")),
        "gen_ai.usage.output_tokens": _tokens(usage, "output", rest.get("completionTokens")),
        "gen_ai.usage.cost": cost or rest.get("calculatedTotalCost") or None,
        "metadata": metadata or None,
    }
    start = _nanoseconds(first_of(rest, "startTime", "start_time"))
    span = Span(
        trace=_id(first_of(rest, "traceId", "trace_id")),
        id=_id(rest["id"]),
        parent=_id(first_of(rest, "parentObservationId", "parent_observation_id")),
        name=name,
        start=start,
        end=max(start, _nanoseconds(first_of(rest, "endTime", "end_time"))),
        attributes=original | {key: value for key, value in read.items() if value is not None},
        sender=Sender(resource if Sender(resource).service else {"service.name": as_text(trace.get("name"))}),
    )
    span.attributes["langfuse"] = {key: value for key, value in rest.items() if value is not None}
    if rest.get("level") == "ERROR":
        span.error = as_text(first_of(rest, "statusMessage", "status_message"))
    return span


def _tokens(usage: dict[str, Any], side: str, otherwise: Any) -> Any:
    """Langfuse counts cached and reasoning tokens apart from the rest, under names such as `input_cached`."""
    counts = [count for name, count in usage.items() if side in name and type(count) is int]
    return sum(counts) if counts else otherwise


def _unquoted(value: Any) -> Any:
    """The page's download writes inputs and outputs as JSON within JSON, plain text included."""
    if isinstance(value, str) and value.startswith('"') and isinstance(inner := decoded(f"[{value}]"), list):
        return inner[0] if len(inner) == 1 else value
    return value


def _nanoseconds(time: Any) -> int:
    """Takes a date, or a number of seconds, milliseconds, microseconds or nanoseconds."""
    try:
        if isinstance(time, str) and time and not time.replace(".", "", 1).isdecimal():
            moment = datetime.fromisoformat(time)
            since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
            return max(0, since // timedelta(microseconds=1) * 1000)
        count = float(time or 0)
        scale = next((scale for scale in (1, 10**3, 10**6, 10**9) if count * scale >= _FEWEST_NS), 1)
        exact = int(time) if isinstance(time, int) or str(time).isdecimal() else count
        nanoseconds = int(exact * scale)
    except (TypeError, ValueError, OverflowError):
        nanoseconds = -1
    if not 0 <= nanoseconds < 2**64:
        raise BadSpan(f"a span's time, {str(time)[:40]!r}, is not a date or a count since 1970")
    return nanoseconds


def _id(written: Any) -> str:
    return as_text(written).lower().removeprefix("0x")


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
