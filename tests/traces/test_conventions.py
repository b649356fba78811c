import json

import pytest
from django.db.models import Q

from boards.reading import all_posts, records
from runs.evidence.calls import call_of_post
from runs.evidence.seen import seen_before
from runs.traces.folds import folds_beneath
from tests.support.spans import chat, message, said_in, span, turn

ANN = {"gen_ai.agent.name": "ann"}
OLD_USAGE = {
    "gen_ai.request.model": "m",
    "gen_ai.usage.prompt_tokens": 7,
    "gen_ai.usage.completion_tokens": 3,
}
ASKED, ANSWERED = {"role": "user", "content": "Sum?"}, {"role": "assistant", "content": "ANSWER: 12"}
WAYS = {
    "numbered": {
        "attributes": {
            "llm.request.type": "chat",
            **{f"gen_ai.prompt.0.{name}": value for name, value in ASKED.items()},
            **{f"gen_ai.completion.0.{name}": value for name, value in ANSWERED.items()},
        }
    },
    "content events": {
        "events": [
            ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps([ASKED])}),
            ("gen_ai.content.completion", {"gen_ai.completion": json.dumps([ANSWERED])}),
        ]
    },
    "message events": {
        "events": [
            ("gen_ai.user.message", {"content": "Sum?"}),
            ("gen_ai.choice", {"index": 0, "message": json.dumps(ANSWERED)}),
        ]
    },
    "events with bodies": {
        "events": [
            ("gen_ai.user.message", {"gen_ai.event.content": json.dumps(ASKED)}),
            ("gen_ai.choice", {"gen_ai.event.content": json.dumps({"message": ANSWERED})}),
        ]
    },
    "details event": {
        "events": [
            (
                "gen_ai.client.inference.operation.details",
                {
                    "gen_ai.input.messages": json.dumps([message("user", "Sum?")]),
                    "gen_ai.output.messages": json.dumps([message("assistant", "ANSWER: 12")]),
                },
            )
        ]
    },
    "plain values": {
        "attributes": {"openinference.span.kind": "LLM", "input.value": "Sum?", "output.value": "ANSWER: 12"}
    },
    "a provider's bodies": {
        "attributes": {
            "openinference.span.kind": "LLM",
            "input.value": json.dumps({"messages": [ASKED]}),
            "output.value": json.dumps({"choices": [{"message": ANSWERED}]}),
        }
    },
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_each_way_of_sending_messages(exporter, way):
    attributes = ANN | OLD_USAGE | way.get("attributes", {})
    run = exporter.run_of(span("a", 1, attributes, events=way.get("events", ())))
    [post] = all_posts(run.id)
    assert (post.author, post.text, post.vote, run.tokens) == ("ann", "ANSWER: 12", "12", 10)
    assert [(each.role, each.text) for each in call_of_post(run, post).messages] == [("user", "Sum?")]


def test_an_openllmetry_agent_names_the_calls_beneath_it(exporter):
    agent = {
        "traceloop.span.kind": "agent",
        "traceloop.entity.name": "ann",
        "traceloop.entity.output": '"One."',
    }
    run = exporter.run_of(chat("a", 1, None, "One.", parent="p"), span("p", 2, agent, name="ann.agent"))
    assert said_in(run) == [("ann", "One.")]


def test_long_and_repeated_messages_are_all_posts(exporter):
    long = "word " * 100_000 + "end"
    run = exporter.run_of(*(chat(n, n, "ann", text) for n, text in enumerate([long, "Same.", "Same.", long])))
    assert [text for _, text in said_in(run)] == [long, "Same.", "Same.", long]


def test_reasoning_is_evidence_and_holds_no_vote(exporter):
    parts = [{"type": "reasoning", "content": "ANSWER: 13"}, {"type": "text", "content": "I am not sure."}]
    run = exporter.run_of(chat("a", 1, "ann", {"role": "assistant", "parts": parts}))
    [post] = all_posts(run.id)
    assert (post.text, post.vote) == ("I am not sure.", None)
    assert call_of_post(run, post).finished.texts["reasoning"] == "ANSWER: 13"


def test_a_structured_answer_comes_from_the_agents_own_span(exporter):
    call = {
        "role": "assistant",
        "parts": [{"type": "tool_call", "name": "final_result", "arguments": {"n": 1}}],
    }
    spans = chat("a", 1, "ann", call, parent="p"), turn("p", 2, "ann", {"final_result": '{"n": 1}'})
    assert said_in(exporter.run_of(*spans)) == [("ann", '{"n":1}')]


def test_a_hand_off_by_a_silent_agent_is_shown_beneath_its_successor(exporter):
    call = {"role": "assistant", "parts": [{"type": "tool_call", "name": "transfer_to_maths_tutor"}]}
    run = exporter.run_of(chat("a", 1, "Triage", call), chat("b", 2, "Maths Tutor", "Twelve."))
    [handoff] = folds_beneath(run, all_posts(run.id))[1].handoffs
    assert (handoff.member, handoff.hands_to, run.tokens) == ("Triage", "maths_tutor", 220)


def test_a_failed_call_is_evidence_and_no_post(exporter):
    failed = span("a", 1, {"gen_ai.operation.name": "chat", **ANN})
    failed.status.code, failed.status.message = 2, "429 Too Many Requests"
    run = exporter.run_of(failed)
    [call] = records(run.id, Q(type="model_call"))
    assert (said_in(run), call.data["failed"], call.texts["error"]) == ([], True, "429 Too Many Requests")
    assert not list(records(run.id, Q(type="content_off")))


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        (
            {"openinference.span.kind": "LLM", "output.value": "__REDACTED__"},
            "OPENINFERENCE_HIDE_OUTPUTS=false",
        ),
        ({"llm.request.type": "chat"}, "TRACELOOP_TRACE_CONTENT=true"),
    ],
)
def test_the_page_says_which_setting_turns_content_on(exporter, signed_in, attributes, setting):
    run = exporter.run_of(span("a", 1, ANN | OLD_USAGE | attributes))
    assert (said_in(run), run.tokens) == ([], 10)
    assert setting in signed_in.get(run.get_absolute_url()).text


@pytest.mark.parametrize("name", ["runner", "person:ada", "ALL", "a\nb\x00", "n" * 500])
def test_an_agent_cannot_pass_for_the_driver_or_a_person(exporter, name):
    run = exporter.run_of(chat("a", 1, name, "VOTE: Go"))
    [post] = all_posts(run.id)
    assert (run.members, post.vote) == ([post.author], "go")
    assert post.author != name


@pytest.mark.parametrize("junk", ["[1, [2]]", '{"role": {"a": 1}, "parts": 7}', "[" * 5000, "[{}]", 3, -1.5])
def test_attributes_that_hold_anything_lose_no_span(exporter, junk):
    names = ("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.usage.input_tokens", "metadata")
    names += ("llm.input_messages.0", "llm.input_messages.0.a", "llm.input_messages.0.a.b", "events")
    run = exporter.run_of(
        chat("a", 1, "ann", "x", more=dict.fromkeys(names, junk)), chat("b", 2, "bob", "Two.")
    )
    assert said_in(run)[-1] == ("bob", "Two.")
    assert sum("span" in record.texts for record in records(run.id)) == 2


def read_by_each(run):
    return [seen_before(run.id, post).read for post in all_posts(run.id)]


def test_reading_is_inferred_from_pasted_posts(exporter, signed_in):
    first, second = "I think that it is twelve, on the whole.", "VOTE: Go"
    run = exporter.run_of(
        chat("a", 1, "ann", first),
        chat("b", 2, "bob", second, ["End with a line such as VOTE: Go"]),
        chat("c", 3, "cy", "Three.", [f"Others said: {first} End with a line such as VOTE: Go"]),
        chat("d", 4, "di", "Four.", [f"bob: {second}\ncy: Three."]),
    )
    assert read_by_each(run) == [[], [], [1], [2, 3]]
    assert "Inferred" in signed_in.get(f"{run.get_absolute_url()}evidence/posts/p3/").text


def test_identical_posts_are_not_taken_for_each_other(exporter):
    same = "It must be twelve.\nANSWER: 12"
    run = exporter.run_of(
        chat("a", 1, "ann", same),
        chat("b", 1.2, "bob", same, [f"For example: {same}"]),
        chat("c", 3, "ann", "Mine only.", [message("assistant", same)]),
        chat("d", 4, "cy", "Named.", [message("user", same, name="bob")]),
        chat("e", 5, "di", "Both.", [same, same]),
    )
    assert read_by_each(run) == [[], [], [], [2], [1, 2]]


@pytest.mark.parametrize(
    ("more", "cost"),
    [
        ({"gen_ai.provider.name": "openai"}, 0.000021),
        ({"gen_ai.provider.name": "openai", "server.address": "api.openai.com"}, 0.000021),
        ({"gen_ai.provider.name": "openai", "server.address": "127.0.0.1"}, None),
        ({"gen_ai.provider.name": "openai", "server.address": "gpu.example.org"}, None),
        ({"gen_ai.provider.name": "openai", "server.address": "[:"}, None),
        ({"gen_ai.provider.name": "nobody"}, None),
        ({"llm.cost.total": 0.25}, 0.25),
    ],
)
def test_a_cost_is_the_senders_or_the_listed_one_and_never_a_guess(exporter, more, cost):
    run = exporter.run_of(chat("a", 1, "ann", "One.", more={"gen_ai.request.model": "gpt-4o-mini", **more}))
    assert run.cost == cost


def test_messages_that_hang_from_one_another_are_not_taken_for_one_call(exporter):
    chain = [chat(n, n, "ann", "Same.", parent=n - 1) for n in range(1, 4)]
    run = exporter.run_of(*chain, chat("inner", 2.9, "bob", "Inside.", parent=3, lasting=0.1))
    assert ([author for author, _ in said_in(run)], run.tokens) == (["ann", "ann", "bob", "ann"], 440)
