"""The demo's observed run. Its words are scripted, and its spans go through the receiver's own reader."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any

from boards.models import Project
from runs.engine.lifecycle import close_run
from runs.models import Run
from runs.spec.modes import OBSERVED
from runs.traces.models import Parcel
from runs.traces.reading.otlp import request_from_json
from runs.traces.settling import Settler
from runs.traces.waiting import LONGEST_FOR_CALM

QUESTION = "Checkout has been slow since Tuesday's release. Should we roll back or patch?"
TURN_SECONDS = 4
# Each turn is an agent, what it says, and a tool that it calls, with the arguments and the result.
TURNS: tuple[tuple[str, str, tuple[str, dict[str, str], str] | None], ...] = (
    ("planner", "We need numbers before opinions. The analyst goes first.", ("transfer_to_analyst", {}, "")),
    (
        "analyst",
        "",
        ("query_metrics", {"route": "/checkout"}, "p95 rose from 310 ms to 2,400 ms; 41 queries a request"),
    ),
    ("analyst", "One request now makes 41 queries. A missing prefetch would do that.\nANSWER: patch", None),
    ("sceptic", "The release changed 60 files, and we have not found the line.\nANSWER: roll back", None),
    ("analyst", "", ("search_diff", {"words": "prefetch_related"}, "cart/views.py: removed on line 88")),
    ("analyst", "It is line 88 of `cart/views.py`. Putting it back is the whole fix.\nANSWER: patch", None),
    ("sceptic", "One line is less risk than undoing a migration. I agree.\nANSWER: patch", None),
)


def add_to_demo(project: Project) -> None:
    resource = {"attributes": _pairs({"service.name": "Scripted on-call team"})}
    document = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(_spans())}]}]}
    body, now = request_from_json(document).SerializeToString(), time.time()
    Parcel.objects.create(project=project, received=now, body=body)
    Settler(project.pk).settle(now + LONGEST_FOR_CALM)
    close_run(Run.objects.filter(project=project, mode=OBSERVED.name).latest("created_at"), "idle")


def _spans() -> Iterator[dict[str, Any]]:
    trace, began = os.urandom(16).hex(), time.time_ns() - len(TURNS) * TURN_SECONDS * 10**9
    history: list[dict[str, Any]] = [{"role": "user", "parts": [{"type": "text", "content": QUESTION}]}]
    for number, (agent, words, tool) in enumerate(TURNS):
        parts: list[dict[str, Any]] = [{"type": "text", "content": words}]
        if tool:
            parts.append({"type": "tool_call", "id": f"call{number}", "name": tool[0], "arguments": tool[1]})
        reply = {"role": "assistant", "name": agent, "parts": parts}
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.conversation.id": "slow-checkout",
            "gen_ai.agent.name": agent,
            "gen_ai.request.model": "scripted",
            "gen_ai.system_instructions": f"You are the {agent} of an on-call team.",
            "gen_ai.input.messages": json.dumps(history),
            "gen_ai.output.messages": json.dumps([reply]),
        }
        start = began + number * TURN_SECONDS * 10**9
        times = {"startTimeUnixNano": start, "endTimeUnixNano": start + (TURN_SECONDS - 1) * 10**9}
        ids = {"traceId": trace, "spanId": os.urandom(8).hex()}
        yield {**ids, **times, "name": "chat scripted", "attributes": _pairs(attributes)}
        history.append(reply)
        if tool:
            result = {"type": "tool_call_response", "id": f"call{number}", "response": tool[2]}
            history.append({"role": "tool", "parts": [result]})


def _pairs(attributes: dict[str, str]) -> list[dict[str, Any]]:
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
