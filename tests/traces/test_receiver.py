import gzip
import json
import tracemalloc

import pytest
from django.db import OperationalError
from django.test import Client
from google.protobuf.internal.encoder import _VarintBytes
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from boards.models import Project, Role
from boards.tokens import issue_member_token, issue_user_token
from runs.traces import receiver
from runs.traces.models import Parcel
from swarmboard.accounts.roles import set_role
from tests.support.api import Api
from tests.support.runs import external, new_run
from tests.support.spans import Exporter, chat, request_of

PROTOBUF, JSON = "application/x-protobuf", "application/json"
BODY = request_of(chat("a", 1, "ann", "One.")).SerializeToString()
JSON_SPAN = {
    "traceId": "0A" * 16,
    "spanId": "0b" * 8,
    "kind": 1,
    "startTimeUnixNano": "1800000000000000000",
    "endTimeUnixNano": 1800000001000000000,
    "aFieldOfTheFuture": 1,
    "attributes": [
        {"key": "openinference.span.kind", "value": {"stringValue": "AGENT"}},
        {"key": "agent.name", "value": {"stringValue": "ann"}},
        {"key": "output.value", "value": {"stringValue": "One. \ud83d"}},
        {"key": "llm.token_count.prompt", "value": {"intValue": "7"}},
    ],
}


def as_json(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def send(token, body=BODY, content_type=PROTOBUF, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Client().post(
        "/v1/traces", body, content_type, headers={"Authorization": f"Bearer {token}", **headers}
    )


@pytest.mark.parametrize("packed", [False, True])
def test_json_has_hexadecimal_ids_and_may_have_unknown_fields(exporter, packed):
    body, headers = as_json(JSON_SPAN), {"Content_Encoding": "gzip"} if packed else {}
    response = send(
        exporter.token, gzip.compress(body) if packed else body, f"{JSON}; charset=utf-8", **headers
    )
    assert (response.status_code, response["Content-Type"], response.json()) == (200, JSON, {})
    exporter.settle()
    assert (exporter.said, exporter.run.tokens) == ([("ann", "One. \ufffd")], 7)
    assert exporter.run.name == "Trace 0a0a0a0a"


def test_spans_without_valid_ids_are_a_partial_success(exporter):
    nameless = chat("b", 2, "bob", "Two.")
    nameless.trace_id = bytes(16)
    response = send(exporter.token, request_of(chat("a", 1, "ann", "One."), nameless).SerializeToString())
    assert (response.status_code, response["Content-Type"]) == (200, PROTOBUF)
    assert ExportTraceServiceResponse.FromString(response.content).partial_success.rejected_spans == 1
    in_json = send(exporter.token, as_json({**JSON_SPAN, "spanId": ""}), JSON).json()
    assert in_json["partialSuccess"]["rejectedSpans"] == "1"
    exporter.settle()
    assert exporter.said == [("ann", "One.")]


def test_an_empty_request_succeeds(exporter):
    assert send(exporter.token, b"{}", JSON).json() == {}
    assert not Parcel.objects.exists()


@pytest.mark.parametrize(
    ("body", "content_type", "headers", "status", "words"),
    [
        (b"\xff\xff\xff", PROTOBUF, {}, 400, "not an OTLP trace request"),
        (BODY, PROTOBUF, {"Content_Encoding": "gzip"}, 400, "gzipped"),
        (gzip.compress(BODY)[:-9], PROTOBUF, {"Content_Encoding": "gzip"}, 400, "cut off"),
        (BODY, PROTOBUF, {"Content_Encoding": "br"}, 415, "gzip"),
        (BODY, "text/plain", {}, 415, "Content-Type"),
        (b'{"resourceSpans": ', JSON, {}, 400, "not valid JSON"),
        (b"[" * 100_000, JSON, {}, 400, "not valid JSON"),
        (b"[]", JSON, {}, 400, "resourceSpans"),
        (b'{"resourceSpans": 3}', JSON, {}, 400, "resourceSpans"),
        (as_json({**JSON_SPAN, "endTimeUnixNano": "soon"}), JSON, {}, 400, "endTimeUnixNano"),
    ],
    ids=range(10),
)
def test_bad_input_gets_a_status_in_its_own_encoding(exporter, body, content_type, headers, status, words):
    response = send(exporter.token, body, content_type, **headers)
    is_protobuf = content_type == PROTOBUF
    said = Status.FromString(response.content).message if is_protobuf else response.json()["message"]
    assert response.status_code == status
    assert words in said
    assert not Parcel.objects.exists()


@pytest.mark.parametrize("megabytes", [20, 1000])
def test_a_highly_compressed_body_is_refused_with_memory_flat(exporter, megabytes):
    body = gzip.compress(bytes(10 * 2**20)) * (megabytes // 10)
    send(exporter.token)
    tracemalloc.start()
    response = send(exporter.token, body, Content_Encoding="gzip")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert response.status_code == 413
    assert peak < 2**20 + 5 * len(body)


def test_millions_of_empty_spans_are_refused_before_they_are_decoded(exporter, monkeypatch):
    def holding(field, content):
        return bytes([field << 3 | 2]) + _VarintBytes(len(content)) + content

    monkeypatch.setattr("runs.traces.reading.otlp.request_from_protobuf", pytest.fail)
    assert send(exporter.token, holding(1, holding(2, holding(2, b"") * 3_000_000))).status_code == 413
    assert send(exporter.token, as_json(*[{}] * 1_000_001), JSON).status_code == 413


def test_too_many_spans_are_refused(exporter, monkeypatch):
    monkeypatch.setattr(receiver, "MAX_SPANS", 1)
    assert send(exporter.token, BODY + BODY).status_code == 413


def test_the_sender_is_told_to_retry_when_the_database_is_away(exporter, monkeypatch):
    def fail(*args, **kwargs):
        raise OperationalError("disk full")

    monkeypatch.setattr("runs.traces.inbox.Parcel.objects.bulk_create", fail)
    response = send(exporter.token)
    assert (response.status_code, response["Retry-After"]) == (503, "2")


def test_the_sender_is_told_to_retry_when_too_much_is_waiting(exporter, monkeypatch):
    monkeypatch.setattr("runs.traces.inbox.MOST_WAITING_BYTES", -1)
    assert send(exporter.token).status_code == 503
    assert not Parcel.objects.exists()


def test_who_may_send(project, user, make_user):
    lab = Project.objects.create(slug="lab")
    runner, viewer = make_user("rita", "runner", lab), make_user("vic", "viewer", lab)
    seat = issue_member_token(new_run(external("ann"), mode="open", project=lab).id, "ann")
    for token, status in (("", 401), ("sbi_wrong", 401), (seat, 403), (issue_user_token(viewer), 403)):
        assert send(token, Swarmboard_Project="lab").status_code == status
    assert send(issue_user_token(user), Swarmboard_Project="lab").status_code == 403
    assert send(Exporter(project, user).token, Swarmboard_Project="lab").status_code == 403
    assert not Parcel.objects.exists()
    assert send(issue_user_token(runner)).status_code == 200
    lab.memberships.create(user=user, role="runner")
    assert send(issue_user_token(user)).status_code == 200
    assert send(issue_user_token(user), Swarmboard_Project="lab").status_code == 200
    assert list(Parcel.objects.order_by("pk").values_list("project__slug", flat=True)) == [
        "lab",
        "default",
        "lab",
    ]


def test_an_ingest_token_can_do_nothing_else(exporter):
    run = exporter.run_of(chat("a", 1, "ann", "One."))
    for path in ("/runs", f"/runs/{run.id}/posts", "/projects/default/ingest-tokens"):
        assert Api(exporter.token).get(path).status_code == 401
        assert Api(exporter.token).post(path, {}).status_code == 401


def test_an_ingest_token_ends_with_its_makers_role_or_by_hand(project, user, make_user):
    rita = make_user("rita", "runner")
    made = Api(rita).post("/projects/default/ingest-tokens", {"name": "laptop"}).json()
    assert made["environment"]["OTEL_EXPORTER_OTLP_HEADERS"].endswith(made["token"])
    assert (
        Api(make_user("rob", "runner")).delete(f"/projects/default/ingest-tokens/{made['id']}").status_code
        == 404
    )
    assert send(made["token"]).status_code == 200
    assert Api(user).delete(f"/projects/default/ingest-tokens/{made['id']}").status_code == 204
    assert send(made["token"]).status_code == 401

    second = Exporter(project, rita).token
    type(rita).objects.filter(pk=rita.pk).update(is_active=False)
    assert send(second).status_code == 401
    type(rita).objects.filter(pk=rita.pk).update(is_active=True)
    set_role(project, rita, Role.REVIEWER, by=user)
    set_role(project, rita, Role.RUNNER, by=user)
    assert send(second).status_code == 401


def test_an_observed_run_works_with_the_rest(exporter, user, signed_in):
    run = exporter.run_of(chat("a", 1, "ann", "A zebra.\nVOTE: Go"), chat("b", 2, "bob", "VOTE: Rust"))
    api, url = Api(user), run.get_absolute_url()
    shown = api.get(f"/runs/{run.id}").json()
    assert (shown["mode"], shown["votes"], shown["status"]) == (
        "observed",
        {"ann": "go", "bob": "rust"},
        "running",
    )
    assert [post["from"] for post in api.get(f"/runs/{run.id}/posts").json()["posts"]] == ["ann", "bob"]
    assert run.id in api.get("/search?q=zebra").text
    for tab in (
        "",
        "threads/",
        "votes/",
        "graph/",
        "evidence/",
        "review/",
        "posts/p1/",
        "evidence/posts/p1/",
    ):
        assert "declared by the sender" in signed_in.get(url + tab).text
    assert api.post(f"/runs/{run.id}/posts", {"kind": "tell", "text": "Hello"}).json()["code"] == "closed"
    assert api.post(f"/runs/{run.id}/tokens", {"name": "cy"}).status_code >= 400
    assert api.post(f"/runs/{run.id}/replay", {}).status_code in (400, 409)
    assert signed_in.get(f"/runs/{run.id}/copy/").status_code < 500
    assert api.post(f"/runs/{run.id}/close", {}).json()["converged"] is False
