"""Makes spans, sends them as an exporter would, and settles them without waiting for the clock."""

import json
import time
from hashlib import sha256

from django.test import Client
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from boards.reading import all_posts
from runs.models import Run
from runs.traces.settling import Settler
from runs.traces.tokens import create_token

BEGAN_NS = 1_800_000_000 * 10**9
AN_HOUR = 3600


def span(id, second, attributes=None, *, parent=None, trace="t", name="span", lasting=0.5, events=()):
    """It ends `second` seconds into the conversation. Ids are any words."""
    end = BEGAN_NS + round(second * 10**9)
    made = Span(
        trace_id=_id(trace, 16),
        span_id=_id(id, 8),
        parent_span_id=_id(parent, 8) if parent else b"",
        name=name,
        start_time_unix_nano=end - round(lasting * 10**9),
        end_time_unix_nano=end,
    )
    _put(made.attributes, attributes or {})
    for event_name, fields in events:
        _put(made.events.add(name=event_name).attributes, fields)
    return made


def chat(id, second, agent, text, prompt=("Begin.",), more=None, **options):
    """A model call under the GenAI conventions. A prompt's message is a user's text, or a whole table."""
    messages = [each if isinstance(each, dict) else message("user", each) for each in prompt]
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "stand-in",
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.output.messages": json.dumps(
            [text if isinstance(text, dict) else message("assistant", text)]
        ),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
        **({"gen_ai.agent.name": agent} if agent else {}),
        **(more or {}),
    }
    return span(id, second, attributes, name="chat", **options)


def turn(id, second, agent, more=None, **options):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, **(more or {})}
    return span(id, second, attributes, name=f"invoke_agent {agent}", **options)


def message(role, text, **more):
    return {"role": role, "parts": [{"type": "text", "content": text}], **more}


def request_of(*spans, service="team"):
    request = ExportTraceServiceRequest()
    resource_spans = request.resource_spans.add()
    _put(resource_spans.resource.attributes, {"service.name": service})
    resource_spans.scope_spans.add().spans.extend(spans)
    return request


class Exporter:
    def __init__(self, project, user):
        self.project = project
        self.token = create_token(project, "test", by=user)[1]
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})
        self.restart()

    def restart(self):
        """Loses all that the server held in memory."""
        self.settler = Settler(self.project.pk)

    def send(self, *spans):
        self.send_request(request_of(*spans))

    def send_request(self, request):
        response = self.client.post("/v1/traces", request.SerializeToString(), "application/x-protobuf")
        assert (response.status_code, response.content) == (200, b"")

    def settle(self, after=AN_HOUR):
        """As it would be that many seconds from now."""
        now = time.time() + after
        while self.settler.settle(now) <= now:
            pass

    def run_of(self, *spans):
        self.send(*spans)
        self.settle()
        return self.run

    @property
    def runs(self):
        return list(Run.objects.filter(project=self.project, mode="observed").order_by("created_at"))

    @property
    def run(self):
        [run] = self.runs
        return run

    @property
    def said(self):
        return [pair for run in self.runs for pair in said_in(run)]


def said_in(run):
    return [(post.author, post.text) for post in all_posts(run.id)]


def _id(word, length):
    return sha256(str(word).encode()).digest()[:length]


def _put(pairs, attributes):
    kinds = {str: "string_value", int: "int_value", float: "double_value", bool: "bool_value"}
    for key, value in attributes.items():
        setattr(pairs.add(key=key).value, kinds[type(value)], value)
