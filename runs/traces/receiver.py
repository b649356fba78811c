"""`POST /v1/traces`: OTLP over HTTP. A reply is in its request's encoding, as the specification asks."""

import gzip
import json
import logging
import zlib
from io import BytesIO
from typing import TYPE_CHECKING

from django.contrib.auth.decorators import login_not_required
from django.core.handlers.asgi import ASGIRequest
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from boards.models import Role
from boards.text import quoted
from boards.tokens import find_token
from runs.access import projects_for
from runs.kit.api.authentication import BAD_TOKEN, bearer_secret
from runs.traces.inbox import Overloaded, inbox
from runs.traces.reading.counting import has_more_parts_than
from runs.traces.tokens import project_of_ingest_token

if TYPE_CHECKING:
    from google.protobuf.message import Message

logger = logging.getLogger(__name__)

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_BYTES = 32 * 2**20
"""Of a body, both as it is sent and unpacked."""
MAX_SPANS = 50_000
MAX_JSON_OBJECTS = 1_000_000
# Gzip can pack a thousand times. Real spans do not come near that, and a small body can do no harm.
MAX_EXPANSION = 400
HARMLESS_BYTES = 8 * 2**20
RETRY_SECONDS = 2

_SMALLER_BATCHES = "Send smaller batches, with OTEL_BSP_MAX_EXPORT_BATCH_SIZE."
# As google.rpc.Code numbers them.
_RPC_CODES = {400: 3, 401: 16, 403: 7, 405: 12, 413: 8, 415: 3, 503: 14}


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@csrf_exempt
@login_not_required
def receive_traces(request: HttpRequest) -> HttpResponse:
    try:
        return _accept(request)
    except Refused as refusal:
        return _refusal(request, refusal.status, str(refusal))
    except Overloaded:
        return _refusal(request, 503, "Too many of this project's spans are waiting. Try again shortly.")
    except (OperationalError, InterfaceError) as error:
        logger.error("The database failed: %s", error)
        return _refusal(request, 503, "The database is away or full. Try again shortly.")


receive_traces.max_body_bytes = MAX_BYTES  # type: ignore[attr-defined]


def _accept(request: HttpRequest) -> HttpResponse:
    # Imported late so that a server which gets no spans starts without protobuf.
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    from runs.traces.reading import otlp

    project_id = _project_of(request)
    if request.method != "POST":
        raise Refused(405, "Spans are sent with POST.")
    if request.content_type not in (PROTOBUF, JSON):
        raise Refused(415, f"Send OTLP over HTTP, with a Content-Type of {PROTOBUF} or {JSON}.")
    body = _body_of(request)
    is_protobuf = request.content_type == PROTOBUF
    if has_more_parts_than(body, 5 * MAX_SPANS) if is_protobuf else _has_too_many_objects(body):
        raise Refused(413, f"The request holds too many spans or attributes. {_SMALLER_BATCHES}")
    try:
        if is_protobuf:
            sent = otlp.request_from_protobuf(body)
        else:
            sent = otlp.request_from_json(json.loads(body))
            body = sent.SerializeToString()
    except otlp.BadRequest as error:
        raise Refused(400, str(error)) from None
    except (ValueError, RecursionError) as error:
        raise Refused(400, f"The body is not valid JSON: {error}.") from None

    count = otlp.span_count(sent)
    if count > MAX_SPANS:
        raise Refused(413, f"A request may hold {MAX_SPANS:,} spans, not {count:,}. {_SMALLER_BATCHES}")
    if spans := otlp.spans_in(sent):
        inbox.keep(project_id, body, spans)
    if isinstance(request, ASGIRequest):
        inbox.start()

    reply = ExportTraceServiceResponse()
    if len(spans) < count:
        reply.partial_success.rejected_spans = count - len(spans)
        reply.partial_success.error_message = (
            "A span needs a trace id of 16 bytes and a span id of 8, and neither may be all zeros."
        )
    return _response(request, reply, 200)


def _has_too_many_objects(body: bytes) -> bool:
    return body.count(b"{") + body.count(b"[") > MAX_JSON_OBJECTS


def _project_of(request: HttpRequest) -> int:
    secret = bearer_secret(request.META.get("HTTP_AUTHORIZATION", ""))
    chosen = request.META.get("HTTP_SWARMBOARD_PROJECT", "").strip()
    if own := project_of_ingest_token(secret):
        project_id, slug = own
        if chosen not in ("", slug):
            raise Refused(403, f"This ingest token is for project {slug}, not {quoted(chosen)}.")
        return project_id
    token = find_token(secret) if secret else None
    if token is None:
        raise Refused(401, BAD_TOKEN)
    if token.user is None:
        raise Refused(403, "A member token cannot send spans. Use an ingest token, from the project's page.")
    allowed = dict(projects_for(token.user, Role.RUNNER).values_list("slug", "pk"))
    slug = chosen or (next(iter(allowed)) if len(allowed) == 1 else "default")
    if slug not in allowed:
        advice = "The header Swarmboard-Project chooses the project."
        raise Refused(403, f"Sending spans needs the runner role in project {quoted(slug)}. {advice}")
    return allowed[slug]


def _body_of(request: HttpRequest) -> bytes:
    encoding = request.META.get("HTTP_CONTENT_ENCODING", "").strip().lower()
    if encoding not in ("", "identity", "gzip"):
        raise Refused(415, f"The Content-Encoding may be gzip, not {quoted(encoding)}.")
    body = request.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise Refused(413, f"The body is larger than the limit of {MAX_BYTES:,} bytes. {_SMALLER_BATCHES}")
    return _unpacked(body) if encoding == "gzip" else body


def _unpacked(packed: bytes) -> bytes:
    most = min(MAX_BYTES, max(HARMLESS_BYTES, len(packed) * MAX_EXPANSION))
    try:
        with gzip.GzipFile(fileobj=BytesIO(packed)) as stream:
            # Seeking unpacks a little at a time and keeps none of it, so a refusal costs no memory.
            if stream.seek(most + 1) > most:
                raise Refused(413, f"The body unpacks to more than {most:,} bytes. {_SMALLER_BATCHES}")
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Refused(400, "The body is said to be gzipped, but is not, or is cut off.") from None


def _refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]

    response = _response(request, Status(code=_RPC_CODES[status], message=message), status)
    if status == 503:
        response["Retry-After"] = RETRY_SECONDS
    elif status == 401:
        response["WWW-Authenticate"] = "Bearer"
    elif status == 405:
        response["Allow"] = "POST"
    return response


def _response(request: HttpRequest, message: "Message", status: int) -> HttpResponse:
    if request.content_type == PROTOBUF:
        return HttpResponse(message.SerializeToString(), PROTOBUF, status)
    from google.protobuf.json_format import MessageToJson

    return HttpResponse(MessageToJson(message, indent=None), JSON, status)
