"""Models with `tools = true`."""

import json

import pytest

from boards.reading import all_posts, records
from runs.record.transcript import Transcript
from runs.spec.calls import CALLS_WITH_TOOLS
from tests.members.record import entries, errors, said
from tests.support.dialects import DIALECTS, seat
from tests.support.model_server import Says, in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db


def uses(name, arguments):
    return Says(None, tools=[(name, arguments)])


def posts(kind, text, **fields):
    return uses("post", {"kind": kind, "text": text, **fields})


def results(run):
    return [entry.texts["text"] for entry in entries(run, "tool_result")]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_swarm_agrees_through_tools(models, dialect):
    models.answer = in_turn(
        uses("take", {"key": "speed"}),
        posts("result", "VOTE: Zig"),
        posts("result", "VOTE: Go", re="p1", to=""),
    )
    # bob is seated first, so that his vote is p1 however quickly the model answers.
    run = finished_run(script("bob", "VOTE: Go"), seat(models, dialect, tools=True))

    assert (run.end_reason, errors(run), len(models.calls)) == ("agreed", [], 3)
    assert results(run) == ["You now hold speed.", "Posted as p3.", "Posted as p4."]
    assert all_posts(run.id)[-1].re_author == "bob"
    assert "release" in json.dumps(models.calls[0].body["tools"])
    assert "Posted as p3." in json.dumps(models.calls[-1].body)


def test_the_record_gives_back_the_prompt_that_was_sent(models):
    models.answer = in_turn(uses("read", {}), posts("result", "VOTE: Zig"), posts("result", "VOTE: Go"))
    run = finished_run(models.member("ann", tools=True), script("bob", "VOTE: Go"))

    transcript = Transcript()
    for record in records(run.id):
        transcript.apply(record)
    ann = transcript.conversations["ann"]
    for call, sent in zip(ann.calls, models.calls, strict=True):
        rebuilt = [(message.role, message.text) for message in ann.messages(call)]
        assert rebuilt == [(message["role"], message["content"] or "") for message in sent.messages]
    assert ann.calls[0].as_reply().tool_calls[0].name == "read"


def test_reading_cannot_see_into_the_current_round(models):
    models.answer = in_turn(uses("read", {}), uses("read", {}), posts("result", "VOTE: Zig"))
    run = finished_run(models.member("ann", tools=True), script("bob", "VOTE: Go\nSecret."), rounds=1)

    assert said(run)[0][0] == "bob"
    assert "Secret" not in repr(models.calls)


def test_bad_calls_are_answered_and_change_nothing(models):
    bad = [
        ("delete", {}),
        ("post", "{not json"),
        ("post", {"kind": "tell", "text": "Hi", "from": "bob"}),
        ("take", {}),
    ]
    models.answer = in_turn(Says(tools=bad), posts("result", "VOTE: Go"))
    run = finished_run(models.member("ann", tools=True))

    assert said(run) == [("ann", "result", "VOTE: Go")]
    assert "no tool" in results(run)[0]
    assert "JSON" in results(run)[1]
    assert [entry.data["code"] for entry in entries(run, "refusal")] == ["invalid", "invalid"]
    assert [message["role"] for message in models.calls[1].messages][-4:] == ["tool"] * 4


def test_a_turn_of_endless_calls_is_ended(models):
    models.answer = in_turn(uses("read", {}))
    run = finished_run(models.member("ann", tools=True), rounds=1)
    assert (run.end_reason, len(models.calls)) == ("rounds", CALLS_WITH_TOOLS)


def test_one_result_a_turn_holds_for_tools_too(models):
    twice = [("post", {"kind": "result", "text": f"VOTE: {answer}"}) for answer in ("Go", "Zig")]
    models.answer = in_turn(Says(tools=twice))
    run = finished_run(models.member("ann", tools=True))
    assert [entry.data["code"] for entry in entries(run, "refusal")] == ["turn_limit"]


def test_a_server_that_ignores_tools_still_gets_its_vote_counted(models):
    assert finished_run(models.member("ann", tools=True)).end_reason == "agreed"


def test_a_sign_off_is_not_posted_and_the_vote_is_still_asked_for(models):
    models.answer = in_turn(
        posts("ask", "Which matters most?"), "I have posted.", posts("result", "VOTE: Go")
    )
    run = finished_run(models.member("ann", tools=True))
    assert said(run) == [("ann", "ask", "Which matters most?"), ("ann", "result", "VOTE: Go")]
