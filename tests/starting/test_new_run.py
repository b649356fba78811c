import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.models import Project
from boards.tokens import find_token
from runs.engine.driving import drive
from runs.models import Run
from runs.spec.run import SpecError, parse_spec
from runs.starting.fields import Replies
from runs.starting.form_wording import in_form_words
from runs.starting.member_form import MOST_MEMBERS
from tests.replay.support import withhold
from tests.support.api import Api
from tests.support.runs import external, finished_run, new_run, script
from tests.support.trail import events

pytestmark = pytest.mark.usefixtures("operator_file")

MODEL = {"name": "ann", "kind": "model", "model": "small"}
PRICE = {"input": 0.15, "output": 0}


def submit(client, *members, path="/runs/new/", **fields):
    data = {"project": "default", "mode": "swarm", "goal": "Pick one.", "vote__type": "text", **fields}
    data |= {"members-TOTAL_FORMS": len(members), "members-INITIAL_FORMS": 0}
    for index, member in enumerate(members):
        data |= {f"members-{index}-{name}": value for name, value in member.items()}
    return client.post(path, data)


def errors(response):
    form = response.context["form"]
    assert not Run.objects.exists()
    found = {
        f.add_prefix(name): " ".join(said) for f in (form, *form.members) for name, said in f.errors.items()
    }
    return found | ({"members": said} if (said := form.members.non_form_errors()) else {})


def as_shown(form):
    """What a browser sends for the form, untouched."""
    fields = [field for part in (form, form.members.management_form, *form.members) for field in part]
    return {f.html_name: f.value() for f in fields if f.value() is not None and f.value() is not False}


def test_a_swarm_from_the_form_is_queued_and_runs_to_agreement(signed_in, user):
    ann = {"name": "ann", "kind": "script", "replies": "VOTE: Go\r\n---\r\nVOTE: 3.10\r\nYou are right."}
    bob = {"name": "bob", "kind": "script", "replies": "VOTE: 3.10"}
    response = submit(signed_in, ann, bob, vote__options="Go\r\n\r\n3.10", vote__gold="3.10", rounds="2")
    run = Run.objects.get()
    assert response.url == run.get_absolute_url()
    assert (run.created_by, run.trusted, run.queued_at is not None) == (user, False, True)
    assert run.spec.members[0].replies == ("VOTE: Go", "VOTE: 3.10\nYou are right.")
    assert [(event.actor, event.run) for event in events("run_started")] == [("ada", run.id)]
    drive(run)
    run.refresh_from_db()
    assert (run.end_reason, run.answer, run.correct) == ("agreed", "3.10", True)


def test_fields_of_other_modes_and_kinds_are_left_out(signed_in):
    submit(signed_in, {**MODEL, "command": "coder", "pull": "0.3"}, policy_seed="4", check="tests")
    spec = Run.objects.get().spec
    assert (spec.policy_seed, spec.conditions.check, spec.members[0].model) == (None, None, "small")


@pytest.mark.parametrize(
    ("fields", "spec", "beside"),
    [
        ({"policy_seed": 7}, {}, "policy_seed"),
        ({"initiation_policy": "random-single"}, {}, "policy_seed"),
        ({"initiation_policy": "random-single", "policy_seed": 2**32}, {}, "policy_seed"),
        ({"harness_mode": "baseline@1", "routing": "mentions"}, {}, "routing"),
        ({"harness_mode": "baseline@1", "termination_policy": "first"}, {}, "termination_policy"),
        ({"initiation_policy": "some"}, {}, "initiation_policy"),
        ({"check_every": "1m"}, {}, "check_every"),
        ({"agreed": "on"}, {"termination_policy": "all-agents"}, "agreed"),
    ],
)
def test_a_rejected_policy_gets_the_command_lines_problem_beside_its_field(signed_in, fields, spec, beside):
    same = {"until": ["agreed"]} if "agreed" in fields else fields
    with pytest.raises(SpecError) as refused:
        parse_spec({"mode": "goal", "goal": "Pick one.", "members": [MODEL], **same, **spec})
    response = submit(signed_in, MODEL, mode="goal", **fields, **spec)
    reworded = in_form_words(refused.value.problems[0].message, response.context["form"])
    assert errors(response) == {beside: reworded}


@pytest.mark.parametrize(
    ("members", "fields", "beside"),
    [
        ([MODEL], {"goal": " "}, {"goal"}),
        ([], {}, {"members"}),
        ([MODEL] * 51, {}, {"members"}),
        ([MODEL, MODEL], {}, {"members-1-name"}),
        ([{**MODEL, "name": "runner", "temperature": "9"}], {}, {"members-0-name", "members-0-temperature"}),
        ([{**MODEL, "model": ""}], {}, {"members-0-model"}),
        ([MODEL], {"after": "10", "budget": "lots"}, {"after", "budget"}),
        ([MODEL], {"vote__options": "Go", "vote__gold": "C"}, {"vote__gold"}),
        ([MODEL], {"limits__max_posts": "0"}, {"limits__max_posts"}),
        ([MODEL], {"limits__max_posts": "2000000"}, {"limits__max_posts"}),
        ([MODEL], {"every_round": "on", "after": "1m"}, {"every_round"}),
        ([MODEL], {"goal": "a\0b"}, {"goal"}),
        ([MODEL], {"mode": ""}, {"mode"}),
    ],
)
def test_each_error_is_beside_its_field(signed_in, members, fields, beside):
    response = submit(signed_in, *members, **fields)
    assert set(errors(response)) == beside
    assert response.text.count('class="errorlist') == len(beside)


@pytest.mark.parametrize(
    ("member", "fields", "beside"),
    [
        ({"kind": "command", "command": "echo hello"}, {}, "members-0-command"),
        ({"kind": "python", "callable": "os:getcwd"}, {}, "__all__"),
        ({"model": "openai:gpt"}, {}, "members-0-model"),
        ({}, {"check": "echo hello"}, "check"),
        ({}, {"judge__model": "openai:gpt"}, "judge__model"),
    ],
)
def test_the_form_takes_only_the_operators_names(signed_in, member, fields, beside):
    assert set(errors(submit(signed_in, {**MODEL, **member}, mode="goal", **fields))) == {beside}


def test_the_form_has_no_way_to_give_a_path_or_an_address(signed_in, tmp_path):
    member = {**MODEL, "base_url": "http://127.0.0.1:9/other", "api_key_env": "HOME"}
    submit(
        signed_in,
        member,
        mode="goal",
        workspace=tmp_path,
        folder=tmp_path,
        judge__base_url="http://127.0.0.1:9",
    )
    spec = Run.objects.get().spec
    assert {
        spec.workspace,
        spec.folder,
        spec.judge,
        spec.members[0].base_url,
        spec.members[0].api_key_env,
    } == {None}


@pytest.mark.parametrize(
    ("top", "member", "field"),
    [
        ("", 'kind = "command"\ncommand = "echo hello"', "members[0].command"),
        ("", 'kind = "python"\ncallable = "os:getcwd"', "members[0].callable"),
        ("", 'kind = "model"\nmodel = "small"\nbase_url = "http://127.0.0.1:9/x"', "members[0].base_url"),
        ('workspace = "shop"', 'kind = "external"', "workspace"),
        ('until = ["check echo hello"]', 'kind = "external"', "until"),
        ("name = ", 'kind = "external"', "is not valid TOML"),
    ],
)
def test_a_pasted_spec_is_not_trusted(signed_in, top, member, field):
    spec = f'mode = "goal"\ngoal = "Go."\n{top}\n[[members]]\nname = "ann"\n{member}'
    response = signed_in.post("/runs/new/spec/", {"project": "default", "spec": spec})
    assert response.context["form"].errors["spec"][0].startswith(field)
    assert not Run.objects.exists()


def test_a_pasted_spec_keeps_its_numbers_as_typed(signed_in):
    spec = 'goal = "Which?"\r\n[vote]\r\ngold = 3.10\r\n[[members]]\r\nname = "ann"\r\nkind = "simulated"'
    signed_in.post("/runs/new/spec/", {"project": "default", "spec": spec})
    assert Run.objects.get().spec.gold == "3.10"


def test_a_run_starts_only_where_the_person_is_a_runner(signed_in, user):
    Project.objects.create(slug="lab", name="Lab").memberships.create(user=user, role="reviewer")
    assert set(errors(submit(signed_in, MODEL, project="lab"))) == {"project"}


def test_external_members_tokens_are_shown_once(signed_in):
    response = submit(signed_in, {"name": "cy", "kind": "simulated"}, mode="open")
    (token,) = set(re.findall(r"sbm_[\w-]+", response.text))
    run = Run.objects.get()
    assert (find_token(token).board_id, find_token(token).member) == (run.id, "cy")
    assert "no-store" in response["Cache-Control"]
    assert "sbm_" not in signed_in.get(f"/runs/{run.id}/seats/").text


SIMULATED = {"name": "bob", "kind": "simulated", "pull": 0, "belief": "Go", "arguments": {"Go": ["Quick."]}}
SPECS = {
    "swarm": {
        "members": [
            {**MODEL, "temperature": 0, "seed": 0, "tools": True, "persona": "Terse.\nVery."},
            {**MODEL, "name": "dee", "reasoning_effort": "low", "extra_body": {"top_k": 5}, "price": PRICE},
            SIMULATED,
        ],
        "until": ["after 5m", "budget 1k"],
        "peers": False,
        "vote": {"options": ["1", "2"], "type": "number", "gold": "2"},
        "limits": {"max_posts": 9},
    },
    "design": {
        "members": [
            {**MODEL, "count": 2, "speaks": [1, 3], "muted": [3], "reads": [], "persona": "Say {task.gold}."},
            {
                **MODEL,
                "name": "cy",
                "speaks": "last",
                "votes": False,
                "reads": ["ann"],
                "prompts": {"retry": ""},
            },
        ],
        "prompts": {"first": " {goal}\n{posts} {task.a b}\n", "post": "<{text}>"},
        "task": {"a b": 'Two\n"lines"'},
        "vote": {"gold": "2", "pattern": "=(.)"},
        **{"order": "shuffled", "window": 0, "anonymous": True, "seed": 4, "decide": "member:cy"},
    },
    "protocol": {
        "protocol": "sparse-debate@1",
        "members": [{**MODEL, "count": 3}],
        "topology": "full",
        "rounds": 3,
        "until": ["agreed"],
    },
    "every round": {
        "members": [script("ann", "a\n---\nb", "", "c"), external("cy")],
        "until": [],
        "rounds": 7,
    },
    "goal": {
        "mode": "goal",
        "members": [{"name": "ann", "kind": "command", "command": "coder"}],
        "until": ["said ALL DONE", "check tests", "idle 1m"],
        "initiation_policy": "random-single",
        "policy_seed": 0,
        "termination_policy": "all-agents",
        "keys": ["a.py", "b.py"],
        "max_keys_per_member": 1,
    },
    "judged": {
        "mode": "goal",
        "members": [MODEL],
        "harness_mode": "single@1",
        "judge": {"model": "small", "criteria": "Strict.", "temperature": 0, "price": PRICE},
        "vote": {},
    },
    "meeting": {
        "mode": "meeting",
        "members": [{"name": "ann", "kind": "quoter", "tag": "Z"}],
        "until": ["agreed"],
    },
    "open": {"mode": "open", "members": [], "until": ["count 5"]},
}


@pytest.mark.parametrize("name", SPECS)
def test_an_untouched_copy_has_the_same_spec(signed_in, name):
    source = new_run(*SPECS[name]["members"], **{k: v for k, v in SPECS[name].items() if k != "members"})
    path = f"/runs/{source.id}/copy/"
    signed_in.post(path, as_shown(signed_in.get(path).context["form"]))
    copy = Run.objects.exclude(pk=source.pk).get()
    assert copy.spec.conditions == source.spec.conditions
    assert copy.spec.model_dump(exclude={"until"}) == source.spec.model_dump(exclude={"until"})


def test_a_copy_drops_what_only_the_command_line_may_name(signed_in):
    source = new_run({**MODEL, "base_url": "http://127.0.0.1:9/own"})
    shown = signed_in.get(f"/runs/{source.id}/copy/")
    assert [problem.field for problem in shown.context["lost"]] == ["members[0].base_url"]
    signed_in.post(f"/runs/{source.id}/copy/", as_shown(shown.context["form"]))
    assert Run.objects.exclude(pk=source.pk).get().spec.members[0].base_url is None


@pytest.mark.parametrize(("mode", "number"), [("swarm", 1), ("meeting", 1), ("meeting", 2)])
def test_a_copy_does_not_bring_a_withheld_text_back(signed_in, mode, number):
    goal, reply = ("swordfish", "Hi") if (mode, number) == ("meeting", 1) else ("Talk.", "swordfish")
    source = finished_run(script("ann", reply), mode=mode, goal=goal, name="Talk", rounds=1)
    assert "swordfish" in signed_in.get(f"/runs/{source.id}/copy/").text
    withhold(source, number)
    assert "swordfish" not in signed_in.get(f"/runs/{source.id}/copy/").text


@settings(max_examples=200)
@given(st.lists(st.text("-\\ a\n").map(str.strip), min_size=2))
def test_any_replies_come_back_from_their_field(replies):
    field = Replies("")
    assert field.clean(field.prepare_value(replies)) == replies


def test_the_api_lists_names_but_not_what_they_stand_for(user):
    response = Api(user).get("/operator")
    assert [response.json()[table] for table in ("models", "commands", "checks")] == [
        ["small"],
        ["coder"],
        ["tests"],
    ]
    assert "127.0.0.1" not in response.text


def test_a_mistake_in_the_operators_file_is_shown_to_operators_alone(client, user, operator, operator_file):
    operator_file.write_text("[modles.private]")
    for person, told in ((user, False), (operator, True)):
        client.force_login(person)
        response = client.get("/runs/new/")
        assert (response.status_code, "modles" in response.text) == (503, told)


def test_a_protocol_from_the_form_keeps_its_own_defaults(signed_in):
    submit(signed_in, {**MODEL, "count": 3}, protocol="judged-debate@1")
    spec = Run.objects.get().spec
    assert (spec.rounds, spec.until, spec.order, spec.decide) == (2, [], "in-turn", "member:ann3")


def test_the_form_shows_each_members_first_prompt_and_starts_nothing(signed_in):
    page = submit(
        signed_in, {**MODEL, "count": 3}, protocol="judged-debate@1", path="/runs/new/?preview"
    ).text
    assert "You open a debate on this" in page
    assert "ann2 said:\n(the text of its post)" in page
    assert "has not started" not in page
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("member", "fields", "beside"),
    [
        ({"count": 2, "speaks": "soon"}, {}, "members-0-speaks"),
        ({"prompts__first": "{task.fact}"}, {}, "members-0-prompts__first"),
        ({}, {"prompts__system": "{posts}"}, "prompts__system"),
        ({}, {"decider": "zed"}, "decider"),
        ({}, {"task": "fact: x"}, "task"),
        ({}, {"protocol": "delphi@1"}, "members"),
    ],
)
def test_an_error_in_the_design_is_beside_its_field(signed_in, member, fields, beside):
    assert list(errors(submit(signed_in, MODEL | member, **fields))) == [beside]


def test_the_form_takes_its_most_members(signed_in):
    shown = signed_in.get("/runs/new/").context["form"]
    every_field = dict.fromkeys(shown.members.empty_form.fields, "")
    members = [every_field | MODEL | {"name": f"m{number}"} for number in range(MOST_MEMBERS)]
    assert (
        submit(
            signed_in, *members, **dict.fromkeys(shown.fields.keys() - {"project", "mode", "goal"}, "")
        ).status_code
        == 302
    )


def test_a_setting_that_would_not_be_sent_is_refused_though_only_a_worker_has_the_key(
    signed_in, operator_file, monkeypatch
):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    operator_file.write_text('[models.small]\nmodel = "openai:gpt-5"')
    assert "takes no temperature" in submit(signed_in, {**MODEL, "temperature": "0.5"}).text
    assert "Give two numbers" in errors(submit(signed_in, {**MODEL, "price": "cheap"}))["members-0-price"]
    assert submit(signed_in, MODEL, budget="$2").status_code == 302


def test_errors_are_in_the_words_of_the_form(signed_in):
    two_verifiers = errors(submit(signed_in, MODEL, mode="goal", check="tests", judge__model="small"))
    assert two_verifiers["judge__model"].endswith("choose a check or a model judge, and not both")
    needless_seed = errors(submit(signed_in, MODEL, mode="goal", policy_seed=1))
    assert needless_seed["policy_seed"].endswith("clear this, or set “Who starts” to random-single")
    assert errors(submit(signed_in, MODEL | {"name": ""})) == {"members-0-name": "this is needed; fill it in"}
    assert (
        "'vote.type' is not"
        in errors(submit(signed_in, MODEL, vote__options="a\nb", vote__gold="vote.type"))["vote__gold"]
    )
