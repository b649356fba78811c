"""Small logs in each format, written for these tests."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

AUTOGEN = Path(__file__).with_name("autogen")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@contextmanager
def temporary(name, content):
    with tempfile.TemporaryDirectory() as folder:
        yield saved(Path(folder), name, content)


def debate(gold, *agents):
    """One list of answers per agent; each later prompt pastes the others' previous answers."""
    contexts = []
    for seat, answers in enumerate(agents):
        context = []
        for number, answer in enumerate(answers):
            peers = [other[number - 1] for place, other in enumerate(agents) if place != seat]
            prompt = f"Others said: ```{'``` ```'.join(peers)}```" if number else "Solve it."
            context += [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
        contexts.append(context)
    return [contexts, gold]


DEBATES = {
    "What is 7 + 5?": debate(
        "7 + 5 = 12\n#### 12",
        [r"Counting on gives \boxed{12} apples", r"I stay with \boxed{12}"],
        [r"My key is sk-secret-99, so \boxed{13}", r"Corrected: \boxed{7 + 5 = 12}"],
    ),
    "What is 2 + 2?": debate(
        "#### 4",
        [r"Plainly it is \boxed{4}", r"Still \boxed{4.0}"],
        [r"<think>maybe \boxed{5}", r"\boxed{4}"],
    ),
}


def memory(number, turn, agent, solution, seen):
    return {
        "message_id": number,
        "turn": turn,
        "agent_id": agent,
        "persona": "Judge",
        "message": f"Statement number {number} of the debate",
        "solution": solution,
        "memory_ids": seen,
    }


def mallm(kind="simple_voting", votes=(1, 1)):
    return {
        "instruction": "Answer A or B.",
        "input": ["Is ice wet?"],
        "references": ["B) No"],
        "personas": [{"agentId": agent, "persona": "Judge", "personaDescription": "Fair"} for agent in "xy"],
        "globalMemory": [memory(0, 1, "x", "A) Yes", []), memory(1, 1, "y", "B) No", [0])],
        "votesEachTurn": {
            "1": {
                "type": kind,
                "answers": ["A) Yes", "B) No"],
                "alterations": {"anonymous": {"votes": list(votes), "most_voted": -1}},
            }
        },
    }


WHO_AND_WHEN = {
    "question": "Find the volume.",
    "ground_truth": "0.5",
    "mistake_step": "2",
    "mistake_agent": "WebSurfer",
    "history": [
        {"role": "human", "content": "Find the volume."},
        {"role": "Orchestrator (-> WebSurfer)", "content": "Look it up."},
        {"role": "WebSurfer", "content": None},
        {"role": "Orchestrator (thought)", "content": "FINAL ANSWER: 0.5"},
    ],
}


def inspect_sample(number, **changes):
    answer = {"id": "m2", "role": "assistant", "content": [{"type": "text", "text": "ANSWER: B"}]}
    question = {"id": "m1", "role": "user", "content": "attachment://abc"}
    return {
        "id": number,
        "input": "attachment://abc",
        "target": "B",
        "choices": ["yes", "no"],
        "messages": [question, answer],
        "attachments": {"abc": "Is ice wet? A) yes B) no"},
        "events_data": {"messages": [question]},
        "events": [
            {"event": "span_begin", "id": "s1", "type": "agent", "name": "critic"},
            {"event": "span_begin", "id": "s2", "parent_id": "s1", "name": "step"},
            {
                "event": "model",
                "span_id": "s2",
                "input_refs": [[0, 1]],
                "output": {"choices": [{"message": answer}]},
            },
        ],
    } | changes


INSPECT_HEADER = {"status": "success", "eval": {"task": "ice", "model": "mock/model"}}

BOARD_EVENTS = lines(
    {
        "ts": 1_800_000_000_000,
        "type": "post",
        "id": "ann",
        "post": {"id": "p1", "from": "ann", "kind": "result", "text": "VOTE: Go"},
    },
    {"ts": 1_800_000_000_400, "type": "read", "id": "bob", "posts": ["p1"], "waiting": 0},
    {"ts": 1_800_000_000_500, "type": "claim", "id": "bob", "key": "a.py", "action": "take", "ok": True},
    {"ts": 1_800_000_000_600, "type": "weather", "id": "bob", "sky": "grey"},
    {
        "ts": 1_800_000_002_000,
        "type": "post",
        "id": "bob",
        "post": {"id": "p2", "kind": "result", "text": "VOTE: go.", "re": {"id": "p1", "from": "ann"}},
    },
)


def bus(number, author, to, thread):
    ts = f"2026-03-29T01:{number % 60:02}:00"
    return {"id": number, "ts": ts, "from": author, "to": to, "thread": thread, "body": f"note {number}"}


BUS = lines(
    bus(0, "ann", ["all"], []),
    bus(5, "bob", [], [0]),
    bus(5, "cy", ["ann", "bob"], [0, 4]),
    bus(9, "ann", ["cy"], [5]),
)

ROOM = lines(
    {
        "sequence": 1,
        "id": "m1",
        "sender": {"member_id": "i1", "name": None},
        "content": "Starting",
        "reply_to_message_id": None,
        "created_at": "2026-01-01T00:00:00Z",
    },
    {
        "sequence": 2,
        "id": "m2",
        "sender": {"member_id": "i2", "name": None},
        "content": "DONE",
        "reply_to_message_id": "m1",
        "created_at": "2026-01-01T00:00:03Z",
    },
)


def episode(folder):
    summary = {
        "goal": "Fix the build",
        "agents": [{"member_id": "i1", "name": "ann"}],
        "ended_by": {"trigger": "said"},
        "totals": {"tokens": 900},
    }
    saved(folder, "episode.json", summary)
    saved(folder, "policy.ndjson", lines({"type": "agent_started", "member": "ann"}))
    saved(folder, "checks.ndjson", lines({"passed": True}))
    saved(folder, "agents/ann/log.json", [{"name": "ann", "role": "user", "content": "my secret"}])
    return saved(folder, "room.ndjson", ROOM)


TABLE = """\
Run,Round,Speaker,Text,Time,Id,Reply to,Mood
a,1,ann,VOTE: Go,14/03/2025 10:00:00,1,,calm
b,1,ann,VOTE: C#,01/04/2025 10:00:00,1,,
a,1,bob,"=1+1, I think",14/03/2025 10:00:07,2,1.0,
"""

_CALL = {"id": "c", "function": {"name": "add", "arguments": "{}"}}
_CHAT = [
    {"role": "user", "content": [{"type": "text", "text": "Sum?"}]},
    {"role": "assistant", "content": "Twelve.", "tool_calls": [_CALL], "usage": {"input_tokens": 1}},
    {"role": "tool", "tool_call_id": "c", "content": "12"},
]
_SAID = {
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": _CHAT,
    "gen_ai.output.messages": _CHAT[1:2],
}
_PAIRS = [
    {"key": key, "value": {"stringValue": json.dumps(value).strip('"')}} for key, value in _SAID.items()
]
_SPAN = {"traceId": "01" * 16, "spanId": "02" * 8, "endTimeUnixNano": "1", "attributes": _PAIRS}
_OBSERVATION = {
    "id": "o",
    "traceId": "t",
    "type": "GENERATION",
    "startTime": "2026-01-02",
    "output": _CHAT[1],
}
_TASK = {"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": "Count."}}
OTHER_LOGS = [
    {"resourceSpans": [{"scopeSpans": [{"spans": [_SPAN]}]}]},
    [{"trace_id": "t", "span_id": "s", "end_time": 5, "attributes": _SAID, "events": [{"name": "e"}]}],
    {"trace": {"id": "t", "name": "n"}, "observations": [_OBSERVATION | {"usage": {"input": 1}}]},
    {"type": "assistant", "uuid": "u", "sessionId": "s", "message": {"content": [_TASK, "Done."]}},
    {"players": {"For": _CHAT, "Against": _CHAT}, "source": "A sentence."},
    {"messages": _CHAT},
    [{"values": {"messages": [{"type": "ai", "data": {"content": "Hi", "id": "1"}}]}}] * 2,
    {"topic": "Tea?", "rounds": [{"round": 1, "said": [{"agent": "ann", "text": "Tea."}]}] * 2},
]
