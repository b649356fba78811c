"""What each provider is sent, and what is made of its answers."""

import json
import socket
import ssl
import subprocess
from importlib.util import find_spec
from shutil import which

import pytest

from runs.kit.run_json import run_json
from runs.members.readiness import check_ready
from runs.members.routes import route_to
from runs.spec.run import SpecError, parse_spec
from runs.spec.server_config import parse_operator
from runs.spec.trust import trust_problems
from tests.members.record import KEY, closing_error, entries, errors, everything_stored, said
from tests.support.experiments import new_experiment, worked
from tests.support.model_server import Fails, ModelServer, Says, in_turn
from tests.support.requiring import require
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
MODELS = ["local", "openai-responses:gpt-5", "anthropic:claude-sonnet-4-5", "google:gemini-2.5-flash"]
TAKE, VOTE = ("take", {"key": "k"}), ("post", {"kind": "result", "text": "VOTE: Go"})


def seat(models, model, **fields):
    company = model.partition(":")[0]
    if company in ("anthropic", "google"):
        require(find_spec(company), f"{company} is not installed")
    return models.member("ann", model=model, **fields)


def problem_with(member):
    with pytest.raises(SpecError) as refused:
        check_ready(parse_spec({"goal": "Pick.", "members": [member]}))
    return str(refused.value)


def causes(run):
    return [fault["cause"] for fault in run_json(run)["faults"]]


def raw(body, status=200):
    return Fails(status, raw=json.dumps(body).encode())


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        ("openai:gpt-5", {"temperature": 0.2}, "takes no temperature"),
        ("openai:o3", {"top_p": 0.5}, "takes no top_p"),
        ("openai:gpt-5.2", {"temperature": 0, "reasoning_effort": "high"}, "at reasoning_effort 'high'"),
        ("openai-responses:gpt-4o", {"seed": 1}, "takes no seed"),
        ("anthropic:claude-opus-4-7", {"temperature": 0}, "takes no temperature"),
        ("anthropic:claude-sonnet-4-5", {"seed": 1}, "takes no seed"),
        ("google:gemini-2.0-flash", {"reasoning_effort": "low"}, "takes no reasoning_effort"),
        ("google:gemini-2.5-flash", {"reasoning_effort": "max"}, "so 'high' would be sent"),
    ],
)
def test_a_setting_that_would_not_be_sent_is_refused_before_any_call(models, model, settings, words):
    assert words in problem_with(seat(models, model, **settings))
    assert models.calls == []


def test_a_temperature_that_deepseek_would_ignore_is_refused():
    member = {
        "name": "a",
        "kind": "model",
        "model": "deepseek-v4-pro",
        "base_url": "https://api.deepseek.com",
    }
    assert "ignores temperature" in problem_with({**member, "temperature": 0})


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("local", '"reasoning_effort": "low"'),
        ("openai:gpt-5", '"reasoning_effort": "low"'),
        ("openai-responses:gpt-5", '"effort": "low"'),
        ("anthropic:claude-opus-4-7", '"effort": "low"'),
        ("google:gemini-3-flash-preview", '"LOW"'),
    ],
)
def test_effort_and_extra_body_are_sent_and_recorded(models, model, sent):
    settings = {"reasoning_effort": "low", "extra_body": {"generationConfig": {"topK": 20}}}
    run = finished_run(seat(models, model, **settings))

    (call,) = models.calls
    assert sent in json.dumps(call.body)
    assert call.body["generationConfig"]["topK"] == 20
    assert entries(run, "turn")[0].data["parameters"] == settings


@pytest.mark.parametrize("body", [{"model": "dearer"}, {"messages": []}, {"stream": True}, {"seed": 1}])
def test_extra_body_cannot_contradict_the_record(models, body):
    assert "extra_body" in problem_with(models.member("ann", extra_body=body))


def test_the_web_may_tune_sampling_but_set_no_ceiling_and_no_other_field():
    operator = parse_operator({"models": {"m": {"model": "m", "base_url": "http://127.0.0.1:1/v1"}}})

    def refused(**fields):
        spec = parse_spec(
            {"goal": "Pick.", "members": [{"name": "a", "kind": "model", "model": "m", **fields}]}
        )
        return [problem.field for problem in trust_problems(spec, False, operator)]

    assert refused(reasoning_effort="low", extra_body={"top_k": 5}, price={"input": 1, "output": 2}) == []
    assert refused(extra_body={"models": ["dearer"]}) == ["members[0].extra_body"]
    assert refused(rpm=1) == ["members[0].rpm"]


@pytest.mark.parametrize("model", MODELS)
def test_reasoning_and_cached_tokens_are_counted(models, model):
    models.answer = in_turn(Says("VOTE: Go", usage=(100, 50), cached_tokens=60, reasoning_tokens=30))
    usage = run_json(finished_run(seat(models, model)))["usage"]
    assert (usage["tokens"], usage["cached_tokens"], usage["reasoning_tokens"]) == (150, 60, 30)


@pytest.mark.parametrize(
    ("model", "wanted_back"),
    [
        ("deepseek", '"reasoning_content": "I need the key."'),
        ("openai:gpt-5.6", '"encrypted_content": "signed"'),
        ("anthropic:claude-sonnet-4-5", '"signature": "signed"'),
        ("google:gemini-3-flash-preview", '"thoughtSignature": "c2lnbmVk"'),
    ],
)
def test_reasoning_goes_back_with_its_tool_call(models, model, wanted_back):
    models.answer = in_turn(
        Says(tools=[TAKE], reasoning="I need the key.", signature="signed"), Says(tools=[VOTE])
    )
    run = finished_run(seat(models, model, tools=True))

    assert run.end_reason == "agreed"
    assert wanted_back in json.dumps(models.calls[1].body)
    assert "You now hold k." in json.dumps(models.calls[1].body)


def test_a_reasoning_model_gets_its_tools_through_the_responses_api_which_keeps_nothing(models):
    finished_run(seat(models, "openai:gpt-5.6", tools=True))
    finished_run(seat(models, "openai:gpt-4o", tools=True))
    assert [call.path for call in models.calls] == ["/v1/responses", "/v1/chat/completions"]
    assert models.calls[0].body["store"] is False


@pytest.mark.parametrize("model", MODELS)
def test_a_refusal_is_the_members_own_loss_and_is_paid_for(models, model):
    models.answer = in_turn(Says(None, refusal="I cannot help with that."))
    run = finished_run(seat(models, model), rounds=1)

    assert (causes(run), run.spoiled, run.tokens, said(run)) == (["refusal"], False, 110, [])
    assert model.startswith(("anthropic", "google")) or "I cannot help with that." in errors(run)[0]


def test_an_error_inside_a_200_is_given_in_the_servers_words(models):
    models.answer = in_turn(raw({"error": {"code": 402, "message": "the account has no credit"}}))
    run = finished_run(models.member("ann"), vote={"options": ["A", "B"], "gold": "B"})

    assert "the account has no credit" in closing_error(run)
    assert (len(models.calls), run.spoiled, run.correct) == (1, True, None)


@pytest.mark.parametrize(
    "failure",
    [
        Fails(502, inside_200=True),
        Says("VOTE: 4\nBecause", finish="error"),
        raw({"choices": [{"message": {"content": "VOTE: 4"}, "error": {"code": 502, "message": "Lost."}}]}),
        raw({"choices": []}),
        raw({"choices": [{"message": {"content": 4}}]}),
        Fails(200, raw=b'{"choices": [{"message": {"content": "VOTE: 4'),
    ],
)
def test_a_reply_that_broke_off_is_asked_for_again_and_never_counted(models, failure):
    models.answer = in_turn(failure, "VOTE: 42")
    run = finished_run(models.member("ann"))
    assert (said(run), len(entries(run, "turn"))) == ([("ann", "result", "VOTE: 42")], 1)


@pytest.mark.parametrize(
    "failure",
    [
        raw({"error": {"code": "context_length_exceeded", "message": "Too long."}}, 400),
        Fails(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        Fails(400, "the request exceeds the available context size, try increasing it"),
        Fails(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        Fails(400, "This endpoint's maximum context length is 8192 tokens.", inside_200=True),
    ],
)
def test_each_servers_words_for_an_overflow_are_known(models, failure):
    models.answer = in_turn(failure)
    assert causes(finished_run(models.member("ann"), rounds=1)) == ["overflow"]


def test_azure_gets_its_version_its_key_header_and_its_name_for_the_limit(models, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    url = f"{models.origin}/openai/deployments/d?api-version=2024-10-21"
    finished_run(models.member("ann", base_url=url, api_key_env="MY_KEY", max_tokens=50))

    (call,) = models.calls
    assert call.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (call.headers["api-key"], call.body["max_completion_tokens"]) == (KEY, 50)
    assert "max_tokens" not in call.body


def test_a_server_that_asks_for_the_other_limit_gets_it(models):
    words = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    models.answer = lambda call: Fails(400, words) if "max_tokens" in call.body else "VOTE: Go"
    finished_run(models.member("ann", max_tokens=50), rounds=2, until=[])
    assert [call.body.get("max_completion_tokens") for call in models.calls] == [None, 50, 50]


@pytest.mark.parametrize(
    "filtered",
    [
        raw({"error": {"code": "content_filter", "message": "The prompt was filtered."}}, 400),
        raw({"choices": [{"finish_reason": "content_filter"}]}),
    ],
)
def test_azures_filter_costs_a_turn_and_not_the_run(models, filtered):
    models.answer = in_turn(filtered, "VOTE: Go")
    run = finished_run(models.member("ann"))
    assert (causes(run), run.end_reason, run.spoiled) == (["refusal"], "agreed", False)


def counts(call):
    return [len(message["content"]) // 4 + 4 for message in call.messages]


def ollama(context):
    """Drops the oldest messages after the system's until the rest fit, and counts only what it kept."""

    def answer(call):
        system, *rest = counts(call)
        while len(rest) > 1 and system + sum(rest) > context:
            rest.pop(0)
        kept = system + sum(rest)
        reply = f"VOTE: Go\nIn call {len(call.messages)}. " + "It builds quickly everywhere. " * 60
        return Says(reply, usage=(kept if kept <= context else context // 2, len(reply) // 4))

    return answer


def test_messages_that_are_dropped_in_silence_are_an_overflow(models):
    models.answer = ollama(context=2048)
    run = finished_run(models.member("ann"), models.member("bob"), rounds=4, until=[])

    faults = {(fault["member"], fault["round"], fault["cause"]) for fault in run_json(run)["faults"]}
    too_long = {
        (call.model, len(call.messages) // 2, "overflow") for call in models.calls if sum(counts(call)) > 2048
    }
    assert faults == too_long != set()
    assert (len(said(run)), run.spoiled) == (8 - len(faults), False)


def test_a_goal_that_is_cut_in_silence_is_an_overflow(models):
    models.answer = ollama(context=2048)
    assert causes(finished_run(models.member("ann"), goal="Read all of this. " * 900, rounds=1)) == [
        "overflow"
    ]


@pytest.mark.parametrize(
    "answer", [ollama(10**6), lambda call: Says("VOTE: Go\n" + "So. " * 999, usage=(1000, 9))]
)
def test_a_whole_prompt_or_a_fixed_count_is_no_overflow(models, answer):
    models.answer = answer
    assert causes(finished_run(models.member("ann"), script("bob", "VOTE: C"), rounds=5, until=[])) == []


@pytest.fixture
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_only_calls_that_leave_the_machine_go_to_the_proxy(models, monkeypatch, no_proxies):
    with ModelServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        finished_run(models.member("ann"), models.member("bob", base_url="http://models.invalid/v1"))
    assert [call.path for call in proxy.calls] == ["http://models.invalid/v1/chat/completions"]
    assert [call.model for call in models.calls] == ["ann"]

    monkeypatch.setenv("NO_PROXY", "models.invalid")
    assert route_to("http://models.invalid/v1").proxy is None


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_is_not_there_is_named_without_its_password(models, monkeypatch, no_proxies, scheme):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address, variable = f"127.0.0.1:{unheard.getsockname()[1]}", f"{scheme.upper()}_PROXY"
        monkeypatch.setenv(variable, f"http://ada:{KEY}@{address}")
        run = finished_run(models.member("ann", base_url=f"{scheme}://unproxied.invalid/v1"))
    assert f"the proxy at {address} (from {variable})" in closing_error(run)
    assert KEY not in everything_stored(run)


def test_a_certificate_is_trusted_once_a_variable_names_it(monkeypatch, tmp_path):
    require(which("openssl"), "openssl is not installed")
    pem = tmp_path / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ModelServer(tls=context) as server:
        assert "No secure connection" in closing_error(finished_run(server.member("ann")))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        assert "SSL_CERT_FILE names cannot be read" in problem_with(server.member("ann"))
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert finished_run(server.member("ann")).end_reason == "agreed"


def test_a_reply_that_always_breaks_off_is_not_paid_for_without_end(models, monkeypatch):
    monkeypatch.setattr("runs.members.gate.LONGEST_BACK_OFF_SECONDS", 0.01)
    models.answer = in_turn(Says("VOTE: 4", finish="error"))
    run = finished_run(models.member("ann"), rounds=1)
    assert (len(models.calls), causes(run), said(run)) == (8, ["service"], [])


def test_a_factor_that_would_give_two_identical_arms_is_refused(models, tmp_path):
    run = {"members": [models.member("ann", model="openai:gpt-5")]}
    with pytest.raises(SpecError, match="takes no temperature"):
        new_experiment(run=run, factors={"members.ann.temperature": [0, 1]}, folder=tmp_path)


def test_each_arm_sends_its_own_effort_and_extra_body(models, tmp_path):
    factors = {
        "members.ann.reasoning_effort": ["low", "high"],
        "members.ann.extra_body": [{"top_k": 1}, {"top_k": 9}],
    }
    worked(new_experiment(tasks=1, run={"members": [models.member("ann")]}, factors=factors, folder=tmp_path))
    sent = {(call.body["reasoning_effort"], call.body["top_k"]) for call in models.calls}
    assert sent == {("low", 1), ("low", 9), ("high", 1), ("high", 9)}
