"""swarmboard.toml, and what a spec from the web may ask for."""

import pytest

from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.models import Run
from runs.spec.run import SpecError, parse_spec
from runs.spec.server_config import load_operator
from tests.members.record import KEY, closing_error, everything_stored, said
from tests.support.model_server import ModelServer, in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
MODEL = {"name": "ann", "kind": "model", "model": "lab"}
COMMAND = {"name": "ann", "kind": "command", "command": "voter"}
GOAL = {"mode": "goal", "members": [COMMAND]}


@pytest.fixture
def lab(configure, models, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    configure(f"""
        [models.lab]
        model = "big-one"
        base_url = "{models.url}"
        api_key_env = "LAB_KEY"
        max_tokens = 100
        temperature = 1.0
        [commands.voter]
        command = "echo VOTE: Go; echo $LAB_KEY"
        pass_env = ["LAB_KEY"]
        [checks.tests]
        command = "true"
        [ceilings]
        max_posts = 500
        max_post_chars = 3000
        max_members = 2
    """)
    return models


@pytest.fixture
def submit(project):
    def from_the_web(*members, **fields):
        return create_run(parse_spec({"goal": "Pick.", "members": list(members), **fields}), project)

    return from_the_web


def test_a_named_model_is_called_with_the_specs_settings_on_top(lab, submit):
    lab.answer = in_turn(f"VOTE: Go\nYou sent {KEY}.")
    run = submit({**MODEL, "temperature": 0})
    assert drive(run)

    (call,) = lab.calls
    assert (call.model, call.body["temperature"], call.body["max_tokens"]) == ("big-one", 0, 100)
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert not [secret for secret in (KEY, "LAB_KEY", lab.url) if secret in everything_stored(run)]


def test_a_named_models_key_does_not_follow_it_to_another_address(lab):
    with ModelServer() as elsewhere:
        assert finished_run({**MODEL, "base_url": elsewhere.url}).end_reason == "agreed"
    assert (lab.calls, len(elsewhere.calls)) == ([], 1)
    assert KEY not in repr(elsewhere.calls)


def test_each_members_key_goes_to_its_own_server_alone(lab, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sk-other-0123456789")
    lab.answer = in_turn(f"VOTE: Go\n{KEY}")
    with ModelServer() as other:
        finished_run(MODEL, other.member("bob", api_key_env="OTHER_KEY"), rounds=2, until=[])
    assert "[p" in str(other.calls[1].messages)
    assert KEY not in repr(other.calls)
    assert "sk-other" not in repr(lab.calls)


def test_a_named_command_runs_with_its_own_variables(lab, submit):
    run = submit(COMMAND)
    assert drive(run)
    assert said(run) == [("ann", "result", "VOTE: Go\n[secret removed]")]


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("members[0].model", {"members": [{**MODEL, "model": "openai:gpt"}]}),
        ("members[0].base_url", {"members": [{**MODEL, "base_url": "http://127.0.0.1:9/v1"}]}),
        ("members[0].api_key_env", {"members": [{**MODEL, "api_key_env": "OTHER_KEY"}]}),
        ("members[0].max_tokens", {"members": [{**MODEL, "max_tokens": 101}]}),
        ("members[0].command", {"members": [{**COMMAND, "command": "voter; true"}]}),
        ("members[0].command", {"members": [{**COMMAND, "command": "tests"}]}),
        ("members[0].pass_env", {"members": [{**COMMAND, "pass_env": ["OTHER_KEY"]}]}),
        ("members[0].callable", {"members": [{"name": "ann", "kind": "python", "callable": "builtins:str"}]}),
        ("folder", {"members": [COMMAND], "folder": "/tmp"}),
        ("workspace", {**GOAL, "workspace": "/tmp"}),
        ("until", {**GOAL, "until": ["check true"]}),
        ("judge.model", {**GOAL, "judge": {"model": "openai:gpt"}}),
        ("judge.base_url", {**GOAL, "judge": {"model": "lab", "base_url": "http://127.0.0.1:9/v1"}}),
    ],
)
def test_a_spec_from_the_web_names_only_what_the_operator_defined(lab, submit, field, fields):
    with pytest.raises(SpecError) as refused:
        submit(**fields)
    assert [problem.field for problem in refused.value.problems] == [field]
    assert not Run.objects.exists()


def test_a_refusal_lists_the_names_to_choose_from(lab, submit):
    with pytest.raises(SpecError, match="use one of: lab"):
        submit({**MODEL, "model": "Lab"})


def test_a_name_that_has_gone_is_not_run_as_a_command_line(configure, submit):
    configure('[commands.pwd]\ncommand = "echo VOTE: Go"')
    run = submit({**COMMAND, "command": "pwd"})
    configure("")

    assert drive(run)
    assert "'pwd' is not a command that the operator has defined" in closing_error(run)
    assert said(run) == []


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("limits.max_posts", {"limits": {"max_posts": 501}}),
        ("limits.max_post_chars", {"limits": {"max_post_chars": 3001}}),
        ("members", {"members": [script(name) for name in "abc"]}),
    ],
)
def test_ceilings_bind_the_command_line_too(lab, field, fields):
    with pytest.raises(SpecError, match="ceiling") as refused:
        finished_run(script("ann"), **fields)
    assert [problem.field for problem in refused.value.problems] == [field]


def test_the_default_ceilings(configure):
    assert load_operator().ceilings.model_dump() == {
        "max_posts": 1_000_000,
        "max_post_chars": 100_000,
        "max_members": 1_000,
    }


@pytest.mark.parametrize(("field", "place"), [("workspace", "."), ("workspace", ".."), ("folder", "inner")])
def test_programs_are_kept_out_of_the_data_folder(configure, settings, field, place):
    with pytest.raises(SpecError, match=f"{field}: .* data folder"):
        finished_run(**GOAL, **{field: str(settings.DATA_DIR / place)})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[model.lab]", "did you mean 'models'"),
        (f'[models.lab]\nmodel = "m"\napi_key = "{KEY}"', "did you mean 'api_key_env'"),
        (f'[models.lab]\nmodel = "m"\napi_key_env = "{KEY}"', "not its value"),
        (f'[models.lab]\nmodel = "m"\nbase_url = "http://me:{KEY}@127.0.0.1"', "cannot hold a password"),
        (f'[commands.c]\ncommand = "true"\npass_env = "{KEY}"', "Give a list of names"),
        ('[models.lab]\nmodel = "m"\nbase_url = "localhost:8080"', "whole address"),
        ("[ceilings]\nmax_posts = 0", "ceilings.max_posts"),
        ("[models", "is not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_no_key_is_repeated(configure, text, words):
    configure(text)
    with pytest.raises(SpecError, match=r"swarmboard\.toml") as refused:
        load_operator()
    assert words in str(refused.value)
    assert KEY not in str(refused.value)
