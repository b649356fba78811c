"""Whole runs through the real client libraries, against a local server."""

import socket
import time

import pytest

from runs.kit.run_json import run_json
from runs.members.endpoints import find_endpoint
from runs.members.readiness import check_ready
from runs.spec.members import ModelChoice
from runs.spec.run import SpecError, parse_spec
from tests.members.record import KEY, closing_error, entries, errors, everything_stored, said
from tests.support.dialects import DIALECTS, seat
from tests.support.model_server import DROP, HANG, LONG_OUTAGE, Fails, ModelServer, Says, in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db


def test_a_model_keeps_its_context_and_gets_peers_in_one_message(models):
    models.answer = in_turn("<think>Hm.</think>VOTE: Zig", "RE: p1\nVOTE: Go")
    ann = models.member("ann", persona="Be terse.", max_tokens=40, temperature=0)
    run = finished_run(ann, script("bob", "VOTE: Go\nFast."), script("cy", "VOTE: Go"), vote={"gold": "Ada"})

    assert (run.end_reason, run_json(run)["answer"]) == ("agreed", "go")
    first, second = models.calls
    assert "bob (" not in str(first.messages)
    assert [message["role"] for message in second.messages] == ["system", "user", "assistant", "user"]
    assert second.messages[0]["content"].startswith("Be terse.")
    assert second.messages[2]["content"] == "VOTE: Zig"
    assert "] bob (result):\n> VOTE: Go\n> Fast.\n\n" in second.messages[3]["content"]
    assert "] cy (result):\n> VOTE: Go\n\n" in second.messages[3]["content"]
    assert (second.body["max_tokens"], second.body["temperature"]) == (40, 0)
    assert "Ada" not in str(second.body)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_passing_errors_are_retried_within_the_turn(models, dialect):
    models.answer = in_turn(Fails(429), Fails(500), "VOTE: Go")
    run = finished_run(seat(models, dialect))

    assert (run.end_reason, len(models.calls)) == ("agreed", 3)
    (turn,) = entries(run, "turn")
    assert turn.data["usage"] == {"input_tokens": 100, "output_tokens": 10}
    assert (turn.data["model"], turn.data["finish_reason"]) == ("ann", "stop")


def test_retry_after_sets_the_wait(models):
    answer, times = in_turn(Fails(429, headers={"retry-after": 1}), DROP, "VOTE: Go"), []
    models.answer = lambda call: times.append(time.monotonic()) or answer(call)

    assert finished_run(models.member("ann")).end_reason == "agreed"
    assert times[1] - times[0] >= 1


def test_a_restart_of_the_server_costs_nothing(models):
    def answer(call):
        if len(models.calls) == 2:
            models.restart(1)
        return f"VOTE: Go\n{len(call.messages)}"

    models.answer = answer
    run = finished_run(models.member("ann"), rounds=3, until=[])
    assert (len(said(run)), errors(run), run.spoiled) == (3, [], False)


def test_runs_share_their_connections(models):
    for _ in range(3):
        finished_run(models.member("ann"), script("bob", "VOTE: C"))
    assert len(models.calls) == 9 > 2 * models.connections


def test_a_failed_turn_is_recorded_and_its_posts_are_offered_again(models):
    models.answer = in_turn("VOTE: Zig", LONG_OUTAGE, "VOTE: Go")
    run = finished_run(models.member("ann"), script("bob", "VOTE: Go\nFirst.", "VOTE: Go\nSecond."))

    assert run.end_reason == "agreed"
    assert errors(run) == [f"The server at {models.url} failed. (HTTP 503: Back in an hour.)"]
    assert "> First." in models.calls[-1].messages[-1]["content"]
    assert "> Second." in models.calls[-1].messages[-1]["content"]


def test_three_hangs_drop_the_member_and_block_agreement(models):
    models.answer = in_turn(HANG)
    run = finished_run(models.member("ann"), script("bob", "VOTE: Go"), rounds=4, turn_timeout="1s")

    assert (run.end_reason, run.spoiled, run.converged) == ("rounds", True, None)
    assert errors(run) == ["No reply within the time limit of 1s."] * 3
    assert [entry.member for entry in entries(run, "member_dropped")] == ["ann"]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_reply_posts_nothing_and_gets_one_more_try(models, dialect, empty):
    models.answer = in_turn(Says(empty))
    run = finished_run(seat(models, dialect), rounds=1)

    assert (said(run), errors(run), len(models.calls)) == ([], [], 2)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_cut_off_reply_is_not_posted_as_if_whole(models, dialect):
    models.answer = in_turn(Says("VOTE: Go\nBecause it", cut_off=True), "VOTE: Go\nQuick.")
    run = finished_run(seat(models, dialect))

    assert said(run) == [("ann", "result", "VOTE: Go\nQuick.")]
    assert [turn.data["finish_reason"] for turn in entries(run, "turn")] == ["length", "stop"]
    assert "cut off" in str(models.calls[1].body)


def test_a_second_cut_off_reply_is_posted_with_a_mark(models):
    models.answer = in_turn(Says("VOTE: Go\nBecause it", cut_off=True))
    (post,) = entries(finished_run(models.member("ann")), "post")
    assert (post.data["cut_off"], post.data["vote"]) == (True, "go")


def test_a_reply_that_a_filter_stopped_is_not_posted_as_if_whole(models):
    models.answer = in_turn(Says("VOTE: Go\nBecause it", finish="content_filter"), "VOTE: Go\nQuick.")
    assert said(finished_run(models.member("ann"))) == [("ann", "result", "VOTE: Go\nQuick.")]


def test_half_a_vote_is_never_counted(models):
    models.answer = in_turn(Says("I make it\nVOTE: 12", cut_off=True))
    assert run_json(finished_run(models.member("ann"), rounds=1))["votes"] == {}


def test_a_refusal_is_reported_and_a_repeat_is_not_retried(models):
    models.answer = in_turn("VOTE: Go\n" + "x" * 50, "VOTE: Go")
    run = finished_run(models.member("ann"), rounds=2, until=[], limits={"max_post_chars": 20})

    assert "refused" in models.calls[1].messages[-1]["content"]
    assert [entry.data["code"] for entry in entries(run, "refusal")] == ["too_long", "duplicate"]
    assert (said(run), len(models.calls)) == ([("ann", "result", "VOTE: Go")], 3)


def test_a_missing_vote_is_asked_for_once_with_the_options(models):
    models.answer = in_turn("VOTE: Zig")
    run = finished_run(models.member("ann"), rounds=1, vote={"options": ["Go", "Rust"]})

    assert "Go, Rust" in models.calls[1].messages[-1]["content"]
    assert (len(models.calls), len(said(run)), run_json(run)["votes"]) == (2, 1, {})


def test_reasoning_is_recorded_and_not_posted(models):
    models.answer = in_turn(Says("VOTE: Go\nA\0B\ud800", reasoning="VOTE: Zig"), "VOTE: Go")
    run = finished_run(models.member("ann"), rounds=2, until=[])

    assert said(run)[0] == ("ann", "result", "VOTE: Go\nA\ufffdB\ufffd")
    assert (entries(run, "turn")[0].texts["reasoning"], errors(run)) == ("VOTE: Zig", [])


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Fails(401, f"Bad key {KEY}."), "refused the key in MY_KEY"),
        (Fails(404, "No such model."), "Check the model's name"),
        (Fails(400, raw=b'{"detail": "Pinned to another model."}'), "Check the model's name"),
        (Fails(200, raw=b"<html>Welcome</html>", headers={"content-type": "text/html"}), "Check base_url"),
    ],
)
def test_a_wrong_set_up_ends_the_run_at_once(models, monkeypatch, dialect, failure, words):
    monkeypatch.setenv("MY_KEY", KEY)
    models.answer = in_turn(failure)
    run = finished_run(seat(models, dialect, api_key_env="MY_KEY"))

    assert words in closing_error(run)
    assert len(models.calls) == 1
    assert KEY in models.calls[0].headers[DIALECTS[dialect]]
    assert KEY not in everything_stored(run)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_server_that_is_not_there_is_named(models, dialect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        run = finished_run({**seat(models, dialect), "base_url": url})
    assert f"Nothing answers at {url}" in closing_error(run)


@pytest.mark.parametrize(
    ("served", "path", "words"),
    [
        (["big", "small"], "/v1", "does not list the model 'ann'. It serves: big, small."),
        (["ann"], "/v1", "Check the member's settings."),
        ([], "", "Check base_url, which is usually {url}."),
        ([], "/v1/chat/completions", "Check base_url, which is usually {url}."),
    ],
)
def test_a_wrong_name_is_told_from_a_wrong_path(models, served, path, words):
    models.answer, models.served = in_turn(Fails(404)), served
    run = finished_run(models.member("ann", base_url=models.origin + path))
    assert words.format(url=models.url) in closing_error(run)


def test_https_to_a_plain_server_is_named(models):
    run = finished_run(models.member("ann", base_url=models.url.replace("http", "https")))
    assert "Check https:// against http://" in closing_error(run)


def test_a_failed_turn_names_its_model(models):
    models.answer = in_turn(Fails(500))
    (turn,) = entries(
        finished_run(models.member("ann", temperature=0.5), rounds=1, turn_timeout="1s"), "turn"
    )
    assert (turn.data["model"], turn.data["parameters"]) == ("ann", {"temperature": 0.5})


def test_what_is_sure_to_fail_is_found_with_no_call(models, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    keyless = [models.member(name, api_key_env="MY_KEY") for name in ("bob", "cy")]
    members = [models.member("ann"), *keyless, models.member("dee", base_url=None)]

    with pytest.raises(SpecError) as refused:
        check_ready(parse_spec({"goal": "Pick.", "members": members}))
    assert [problem.field for problem in refused.value.problems] == ["members[1]", "members[3]"]
    assert models.calls == []


def test_a_missing_key_is_named(models, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    assert "Set MY_KEY" in closing_error(finished_run(models.member("ann", api_key_env="MY_KEY")))
    assert models.calls == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_providers_key_goes_to_no_other_endpoint(models, monkeypatch, dialect):
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI"):
        for setting in ("API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{provider}_{setting}", KEY)
        monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", f"X-Gateway: {KEY}")

    assert finished_run(seat(models, dialect)).end_reason == "agreed"
    assert KEY not in repr(models.calls)


def test_a_providers_key_goes_to_the_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    endpoint = find_endpoint(ModelChoice(model="openai:gpt"))
    assert (endpoint.url, endpoint.model, endpoint.key) == ("https://api.openai.com/v1", "gpt", KEY)
    assert KEY not in repr(endpoint)


def test_a_gateways_key_stays_with_the_gateway_that_the_environment_names(monkeypatch):
    gateway = "http://127.0.0.1:4000/v1"
    for name, value in {"OPENAI_BASE_URL": gateway, "OPENAI_API_KEY": KEY, "OWN_KEY": "own"}.items():
        monkeypatch.setenv(name, value)

    found = [find_endpoint(ModelChoice(model="openai:gpt", api_key_env=name)) for name in (None, "OWN_KEY")]
    assert [(each.url, each.key) for each in found] == [(gateway, KEY), ("https://api.openai.com/v1", "own")]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_redirect_is_not_followed(models, dialect):
    with ModelServer() as elsewhere:
        models.answer = in_turn(Fails(307, headers={"location": f"{elsewhere.url}/chat/completions"}))
        assert "base_url" in closing_error(finished_run(seat(models, dialect)))
        assert elsewhere.calls == []
