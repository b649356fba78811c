"""A replay from the web or the API is untrusted, whoever started its source."""

import pytest

from runs.engine.driving import drive
from runs.models import Run
from runs.replay.swaps import swapped_seat
from tests.replay.support import echo, figures, new_replay, said
from tests.support.api import Api
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
PERSONA = {"swaps": {"bob": {"persona": "Doubt all."}}, "from_round": 2}


@pytest.fixture
def pilot(models, configure, tmp_path):
    """As started from the command line: it names its server, and the folder of its spec."""
    models.answer = echo
    members = (models.member(name, model="small") for name in ("ann", "bob"))
    run = finished_run(*members, until=[], folder=str(tmp_path))
    models.calls.clear()
    return run


def started(user, source, body):
    response = Api(user).post(f"/runs/{source.id}/replay", body)
    assert response.status_code == 201, response.json()
    run = Run.objects.get(pk=response.json()["id"])
    assert not run.trusted
    drive(run)
    return run


def refusal(user, source, body):
    before, response = Run.objects.count(), Api(user).post(f"/runs/{source.id}/replay", body)
    assert (response.status_code, Run.objects.count()) == (400, before)
    return response.json()["error"]


def test_a_server_that_the_operator_has_not_defined_is_refused_with_what_to_add(user, pilot, models):
    error = refusal(user, pilot, PERSONA)
    assert error.startswith("ann, bob: the operator has not defined this model")
    assert f'model = "small", base_url = "{models.url}"' in error


def test_once_it_is_defined_the_pilot_can_be_forked_and_still_reuses_turns(user, pilot, models, configure):
    configure(f'[models.local]\nmodel = "small"\nbase_url = "{models.url}/"')
    fork = started(user, pilot, PERSONA)
    assert (fork.end_reason, figures(fork)["reused"], len(models.calls)) == ("rounds", 3, 3)
    assert [swap["field"] for swap in figures(fork)["swaps"]] == ["persona"]
    assert {(m["model"], m.get("base_url")) for m in fork.spec_data["members"]} == {("local", None)}
    assert "folder" not in fork.spec_data


def test_a_setting_that_comes_with_the_definition_counts_as_a_swap(user, pilot, models, configure):
    configure(f'[models.local]\nmodel = "small"\nbase_url = "{models.url}"\ntemperature = 1.5')
    swaps = figures(started(user, pilot, PERSONA))["swaps"]
    assert {"member": "ann", "field": "temperature", "before": None, "after": 1.5} in swaps


def test_a_replay_that_calls_nobody_needs_no_trust(user, pilot, models):
    assert (said(started(user, pilot, {})), models.calls) == (said(pilot), [])


def test_a_swap_cannot_name_an_address_a_command_or_a_callable(user, models, configure, tmp_path):
    configure(f'[models.local]\nmodel = "small"\nbase_url = "{models.url}"')
    source = finished_run(script("a", "VOTE: x"))
    for field, fields in {
        "base_url": {"model": "local", "base_url": models.url},
        "api_key_env": {"model": "local", "api_key_env": "SOME_KEY"},
        "model": {"model": "other"},
        "command": {"kind": "command", "command": f"touch {tmp_path}/ran"},
        "callable": {"kind": "python", "callable": "builtins:repr"},
    }.items():
        assert refusal(user, source, {"swaps": {"a": fields}}).startswith(f"a.{field}: ")


def test_a_command_of_the_source_is_never_run_but_can_be_replaced(user, models, configure, tmp_path):
    configure(f'[models.local]\nmodel = "small"\nbase_url = "{models.url}"')
    command = {"name": "a", "kind": "command", "command": f"echo >> {tmp_path}/runs; echo VOTE: x"}
    source = finished_run(command | {"writable": [str(tmp_path)]}, script("b", "VOTE: y"), rounds=2)
    copy = started(user, source, {})
    for run in (source, copy):
        for body in ({"fresh": True}, {"from_round": 2}, {"swaps": {"b": {"replies": []}}}):
            assert "has not defined this command" in refusal(user, run, body)
    fork = started(user, source, {"swaps": {"a": {"model": "local"}}, "from_round": 2})
    assert "has not defined this command" in refusal(user, fork, {"fresh": True})
    assert ((tmp_path / "runs").read_text(), len(models.calls)) == ("\n\n", 1)


def test_the_driver_calls_no_untrusted_seat_whatever_was_planned(pilot, models):
    replay = new_replay(pilot, fresh=True)
    Run.objects.filter(pk=replay.pk).update(trusted=False)
    replay = Run.objects.get(pk=replay.pk)
    drive(replay)
    assert (replay.end_reason, models.calls) == ("error", [])


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"model": "bigger"}, {"base_url", "api_key_env"}),
        ({"base_url": "http://127.0.0.1:2/v1"}, {"base_url"}),
        ({"model": "anthropic:claude"}, set()),
        ({"model": "local"}, set()),
    ],
)
def test_a_key_never_follows_a_member_to_another_server(fields, kept):
    seat = {
        "name": "a",
        "kind": "model",
        "model": "m",
        "base_url": "http://127.0.0.1:1/v1",
        "api_key_env": "K",
    }
    assert swapped_seat(seat, fields, ["local"]).keys() & {"base_url", "api_key_env"} == kept


def test_the_sources_workspace_is_not_copied(tmp_path):
    source = finished_run(script("ann", "VOTE: Go"), workspace=str(tmp_path), copy_workspace=True)
    replay = new_replay(source, trusted=False, fresh=True)
    assert replay.spec.workspace is None
    assert drive(replay)
    assert said(replay) == said(source)
