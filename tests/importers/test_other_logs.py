"""Trace files, and the chat logs that people have."""

import json
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

from boards.reading import all_posts
from runs.evidence.calls import call_of_post
from runs.evidence.seen import seen_before
from runs.models import Run
from runs.record.verification import verify_run
from runs.traces.folds import folds_beneath
from tests.support.spans import said_in
from tests.traces.captures import EXPECTED, captured

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public logs are not here")


@pytest.fixture
def read(bring, tmp_path):
    """Imports the documents, one a line. Returns the file's result and its runs."""

    def read(*documents, name="log.json"):
        (path := tmp_path / name).write_text("\n".join(map(json.dumps, documents)))
        return imported(bring(path))

    return read


def imported(result):
    assert result["skipped"] == []
    [file] = result["files"]
    runs = [Run.objects.get(pk=id) for id in file["runs"]]
    assert all(verify_run(run).ok for run in runs)
    return file, runs


def calls_in(run):
    folds = folds_beneath(run, all_posts(run.id))
    return {
        n: [(c.tool, c.hands_to, c.result) for c in fold.calls] for n, fold in folds.items() if fold.calls
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_of_spans_gives_what_sending_them_gives(read, name):
    file, [run] = read(MessageToDict(captured(name)))
    said, tokens = EXPECTED[name]
    assert (file["format"], said_in(run), (run.input_tokens, run.output_tokens)) == ("traces", said, tokens)
    assert (run.answer, calls_in(run)[1][0]) == ("12", ("add", "", "12"))
    third = all_posts(run.id)[2]
    assert seen_before(run.id, third).read == [1, 2]
    assert said[1][1] in [message.text for message in call_of_post(run, third).messages]


def test_the_console_exporters_spans(read):
    def span(id, parent, second, attributes):
        context = {"trace_id": "0x" + "ab" * 16, "span_id": f"0x{id:016x}"}
        times = {"start_time": "2026-01-02T10:00:00Z", "end_time": f"2026-01-02T10:00:0{second}.5Z"}
        return {"name": "s", "context": context, "parent_id": parent, **times, "attributes": attributes}

    call = {
        "openinference": {"span": {"kind": "LLM"}},
        "llm": {"output_messages": [{"message": {"content": "Hi"}}]},
    }
    agent = span(1, None, 2, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "ann"})
    file, [run] = read(agent, span(2, f"0x{1:016x}", 1, call), agent)
    assert said_in(run) == [("ann", "Hi")]
    assert "twice" in file["notes"][0]


def observation(id, type, name, second, **more):
    times = {"startTime": f"2026-01-02T10:00:0{second}.000Z", "endTime": f"2026-01-02T10:00:0{second}.900Z"}
    return {"id": id, "traceId": "t1", "type": type, "name": name, "metadata": "{}", **times, **more}


OBSERVATIONS = [
    observation("b", "AGENT", "bob", 2, output=json.dumps("ANSWER: 12")),
    observation("a", "AGENT", "ann", 1),
    observation(
        *("g", "GENERATION", "chat", 1),
        parentObservationId="a",
        input=json.dumps([{"role": "user", "content": "Sum?"}]),
        output={"role": "assistant", "content": "ANSWER: 12"},
        usageDetails={"input": 70, "input_cached_tokens": 30, "output": 10, "total": 110},
        costDetails={"total": 0.5},
    ),
]
TRACE = {"id": "t1", "name": "team", "timestamp": "2026-01-02T10:00:00Z", "observations": OBSERVATIONS}


@pytest.mark.parametrize(
    "documents",
    [[{"trace": TRACE, "observations": OBSERVATIONS}], [TRACE], [{"data": OBSERVATIONS}], OBSERVATIONS],
    ids=["download", "trace", "page", "lines"],
)
def test_langfuse(read, documents):
    _, [run] = read(*documents)
    assert said_in(run) == [("ann", "ANSWER: 12"), ("bob", "ANSWER: 12")]
    assert (run.goal, run.input_tokens, run.output_tokens, run.cost) == ("Sum?", 100, 10, 0.5)


@needs_data
@pytest.mark.parametrize(
    ("name", "speakers", "tokens"),
    [
        ("adk.json", ["math_agent"], (379, 84)),
        ("openai_agents_openinference.json", ["math_specialist", "coordinator"], (1228, 194)),
        ("smolagents_otlp.json", ["unnamed agent"] * 4, None),
    ],
)
def test_public_traces(bring, name, speakers, tokens):
    _, [run] = imported(bring(DATA / "traces" / name))
    assert [author for author, _ in said_in(run)] == speakers
    assert tokens in (None, (run.input_tokens, run.output_tokens))
    assert calls_in(run)


def test_a_list_of_messages_under_any_key_and_the_notes_say_which(read):
    arguments = [
        {"agent": name, "round": n, "content": "ANSWER: tea"} for name, n in (("ann", "1"), ("bob", 1.0))
    ]
    examples = [{"role": "user", "content": "For example"}]
    file, [run] = read({"topic": "Tea or coffee?", "examples": examples, "debate": {"arguments": arguments}})
    assert (run.members, run.goal, run.rounds, run.answer) == (["ann", "bob"], "Tea or coffee?", 1, "tea")
    assert [post.round for post in all_posts(run.id)] == [1, 1]
    assert "taken from `debate.arguments`" in file["notes"][0]
    assert "`examples` holds messages too" in file["notes"][1]


def test_lists_are_rounds_of_one_run_or_a_run_each(read):
    said = [{"speaker": "ann", "text": "One"}, {"speaker": "bob", "text": "Two"}]
    _, [run] = read({"rounds": [{"responses": said}, {"responses": said}]}, name="rounds.json")
    assert [post.round for post in all_posts(run.id)] == [1, 1, 2, 2]
    shared = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]
    _, runs = read(
        [{"id": n, "question": f"Q{n}", "conversations": shared} for n in range(3)], name="many.json"
    )
    assert [(run.goal, run.members) for run in runs] == [(f"Q{n}", ["human", "gpt"]) for n in range(3)]
    assert len(read({"first": said, "second": said}, name="keyed.json")[1]) == 2


def test_openai_chat_lines_with_a_tool(read):
    call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Add 5 and 7."},
        {"role": "assistant", "name": "ann", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "12"},
        {"role": "assistant", "name": "ann", "content": [{"type": "text", "text": "ANSWER: 12"}]},
    ]
    file, runs = read({"messages": messages}, {"messages": messages}, name="log.jsonl")
    assert (file["format"], len(runs)) == ("openai-chat", 2)
    assert said_in(runs[1]) == [("user", "Add 5 and 7."), ("ann", "ANSWER: 12")]
    assert calls_in(runs[1]) == {2: [("add", "", "12")]}


USAGE = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
LANGCHAIN = [
    HumanMessage("Sum?", id="1"),
    AIMessage("", name="ann", id="2", tool_calls=[{"name": "add", "args": {"a": 5}, "id": "c"}]),
    ToolMessage("12", tool_call_id="c", id="3"),
    AIMessage("Twelve.", name="ann", id="4", usage_metadata=USAGE),
]
DUMPED = [message.model_dump() for message in LANGCHAIN]


@pytest.mark.parametrize(
    "documents",
    [
        [messages_to_dict(LANGCHAIN)],
        [dumpd({"messages": LANGCHAIN})],
        DUMPED,
        [[{"values": {"messages": DUMPED[:end]}, "next": []} for end in (4, 3, 2, 1, 0)]],
        [{"messages": DUMPED[:end]} for end in (1, 2, 3, 4)],
        [{"ann": {"messages": [{**message, "name": None}]}} for message in DUMPED],
    ],
    ids=["to_dict", "dumpd", "lines", "history", "values", "updates"],
)
def test_langchain(read, documents):
    file, [run] = read(*documents)
    assert (file["format"], said_in(run)) == ("langchain", [("user", "Sum?"), ("ann", "Twelve.")])
    assert (run.tokens, calls_in(run)) == (10, {2: [("add", "", "12")]})


def test_multi_agents_debate_is_put_in_the_order_of_speaking(read):
    def player(*turns):
        pairs = ([{"role": "user", "content": p}, {"role": "assistant", "content": r}] for p, r in turns)
        return [
            {"role": "system", "content": "You debate."},
            *(message for pair in pairs for message in pair),
        ]

    one, two, three, four = (f"This is the argument that came in place {n}." for n in range(4))
    players = {
        "For": player(("Translate.", one), ("Restate.", two)),
        "Against": player((f"{two} Disagree.", three)),
        "Moderator": player((f"For: {two} Against: {three}", four)),
    }
    _, [run] = read({"num_players": 3, "source": "A sentence.", "players": players})
    assert said_in(run) == [("For", one), ("For", two), ("Against", three), ("Moderator", four)]
    assert seen_before(run.id, all_posts(run.id)[3]).read == [2, 3]


def line(second, type, content, *, agent=None, reply=None):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 99, "output_tokens": 10}
    body = {"role": type, "content": content} | ({"id": reply, "usage": usage} if reply else {})
    ids = {"uuid": f"u{second}", "sessionId": "s1", "isSidechain": bool(agent), "agentId": agent}
    return {**ids, "type": type, "timestamp": f"2026-01-02T10:00:0{second}Z", "message": body}


def test_a_claude_code_session_takes_in_its_subagents_files(bring, tmp_path):
    task = {
        "type": "tool_use",
        "id": "t",
        "name": "Task",
        "input": {"prompt": "Count.", "subagent_type": "Explore"},
    }
    main = [
        {"type": "file-history-snapshot", "snapshot": {}},
        line(0, "user", "How many files?"),
        line(1, "assistant", [{"type": "text", "text": "I will delegate."}], reply="r1"),
        line(2, "assistant", [task], reply="r1"),
        line(5, "user", [{"type": "tool_result", "tool_use_id": "t", "content": "There are 3."}]),
        line(
            6,
            "assistant",
            [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Three."}],
            reply="r3",
        ),
    ]
    side = [
        line(3, "user", "Count.", agent="a1"),
        line(4, "assistant", "There are 3.", agent="a1", reply="r2"),
    ]
    (tmp_path / "s1" / "subagents").mkdir(parents=True)
    for name, lines in (("s1.jsonl", main), ("s1/subagents/agent-a1.jsonl", side)):
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    _, [run] = imported(bring(tmp_path))
    assert said_in(run) == [
        *[("user", "How many files?"), ("claude", "I will delegate."), ("claude", "Count.")],
        *[("Explore", "There are 3."), ("claude", "Three.")],
    ]
    assert (run.input_tokens, run.output_tokens) == (300, 30)
    assert calls_in(run) == {3: [("Task", "Explore", "There are 3.")]}


@needs_data
def test_a_public_claude_code_session(bring):
    _, [run] = imported(bring(DATA / "claude_code"))
    assert (run.members, run.input_tokens, run.output_tokens) == (["user", "claude", "Explore"], 500, 140)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.log", '[10:00 INFO] Start\n"Builder" says hello\n[10:01 INFO] End\n'),
        ("settings.json", '{"headers": [{"name": "Accept", "value": "*/*"}]}'),
        ("numbers.json", "[1, 2]"),
    ],
)
def test_an_unknown_file_is_called_that(bring, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    [skipped] = bring(tmp_path / name)["skipped"]
    assert "not a known log" in skipped["reason"]
    assert "quote" not in skipped["reason"]


def test_spans_without_content_say_which_setting_turns_it_on(bring, tmp_path):
    span = {"trace_id": "a", "span_id": "b", "attributes": {"gen_ai.operation.name": "chat"}}
    (tmp_path / "spans.json").write_text(json.dumps([span]))
    [skipped] = bring(tmp_path / "spans.json")["skipped"]
    assert "CAPTURE_MESSAGE_CONTENT" in skipped["reason"]
