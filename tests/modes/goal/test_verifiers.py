import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.reading import all_posts, records
from runs.engine.lifecycle import close_run
from runs.engine.workspace import workspace_of
from runs.modes.goal.checks import failure_post
from runs.modes.goal.episode import check_results
from runs.modes.goal.judge import read_verdict
from tests.support.goals import audited, command, driven, entries, goal_run, say
from tests.support.model_server import Fails, ModelServer, in_turn
from tests.support.processes import eventually
from tests.support.runs import external, new_run, script

pytestmark = pytest.mark.django_db


def checks(run):
    return check_results(records(run.id))


def test_members_and_verifier_share_the_workspace(tmp_path):
    members = command("ann", "echo 42 > answer; echo DONE"), script("bob")
    run = goal_run(*members, until=["check grep -x 42 answer"], workspace=str(tmp_path))
    assert (run.verified, (tmp_path / "answer").read_text()) == (True, "42\n")


def test_a_copied_workspace_leaves_the_original_alone(tmp_path):
    (original := tmp_path / "original").mkdir()
    (original / "notes").write_text("old\n")
    run = goal_run(
        command("ann", "echo new >> notes; echo DONE"), workspace=str(original), copy_workspace=True
    )
    assert (original / "notes").read_text() == "old\n"
    assert (workspace_of(run.id, run.spec) / "notes").read_text() == "old\nnew\n"


def test_a_missing_workspace_ends_the_run_and_is_named(tmp_path):
    run = goal_run(command("ann", "echo DONE"), workspace=str(tmp_path / "gone"))
    assert run.end_reason == "error"
    assert "gone is missing" in entries(run, "closed")[0].texts["error"]


def test_a_command_reads_the_posts_but_neither_mail_nor_the_servers_secrets(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    members = script("ann", "TO: bob\nA private word", "DONE"), script("bob", "A public word")
    output = checks(goal_run(*members, until=["check cat; env"]))[0]["output"]
    assert "A public word" in output
    assert "A private word" not in output
    assert "sk-secret" not in output


def test_a_verifier_that_runs_out_of_time_fails():
    run = goal_run(script("ann", "DONE"), until=["check sleep 600"], check_timeout="100ms")
    assert [(check["passed"], check["timed_out"]) for check in checks(run)] == [(False, True)]
    assert "ran out of time" in all_posts(run.id)[-1].text


def test_a_flood_of_output_is_bounded_and_keeps_its_end():
    run = goal_run(script("ann", "DONE"), until=["check yes | head -c 5000000; echo 3 failed; exit 1"])
    (check,) = checks(run)
    assert check["truncated"]
    assert len(check["output"]) < 70_000
    assert "3 failed" in all_posts(run.id)[-1].text


@given(st.text(max_size=400), st.integers(1, 300))
def test_a_failure_always_fits_in_a_post(output, limit):
    assert 0 < len(failure_post("The verifier failed.", output, limit)) <= limit


def test_a_scheduled_pass_closes_a_first_run():
    run = goal_run(command("ann", "touch made; sleep 600"), until=["check test -e made"], check_every="20ms")
    assert (run.end_reason, run.verified) == ("check", True)
    assert all_posts(run.id) == []


@pytest.mark.parametrize(("check", "end_reason"), [("true", "check"), ("false", "stalled")])
def test_the_schedule_has_a_last_look_before_a_stall(check, end_reason):
    run = goal_run(script("ann", "Finished"), until=[f"check {check}"], check_every="1h")
    assert (run.end_reason, len(checks(run))) == (end_reason, 1)


@pytest.mark.django_db(transaction=True)
def test_under_all_agents_a_scheduled_pass_is_only_recorded():
    fields = {"until": ["check true"], "check_every": "20ms", "termination_policy": "all-agents"}
    run = new_run(external("ann"), mode="goal", **fields)
    with driven(run):
        eventually(lambda: len(entries(run, "check")) >= 2)
        close_run(run)
    assert audited(run).end_reason == "owner"
    assert checks(run)[0]["passed"]


@pytest.mark.django_db(transaction=True)
def test_a_quorum_gets_a_fresh_verifier_and_not_the_one_in_flight(tmp_path):
    fields = {"check_every": "20ms", "termination_policy": "all-agents", "workspace": str(tmp_path)}
    run = new_run(
        external("ann"), mode="goal", until=["check test -e began || (touch began; sleep 600)"], **fields
    )
    with driven(run):
        eventually((tmp_path / "began").exists)
        say(run, "ann", "DONE")
    assert [(c["trigger"], c["passed"]) for c in checks(audited(run))] == [
        ("schedule", None),
        ("quorum", True),
    ]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("VERDICT: PASS\nAll there.", True),
        ("Looks right.\n**Verdict:** pass.", True),
        ("VERDICT: FAIL\nIt should pass, but does not.", False),
        ("<think>VERDICT: FAIL</think>VERDICT: PASS", True),
        ("<think>VERDICT: PASS", None),
        ("> VERDICT: PASS", None),
        ("VERDICT: PASS or FAIL", None),
        ("VERDICT: PASS\nVERDICT: FAIL", None),
        ("It passes.", None),
        ("", None),
    ],
)
def test_only_a_clear_verdict_is_read(reply, verdict):
    assert read_verdict(reply) is verdict


def judge(server, **fields):
    return {"model": "judge", "base_url": server.member("judge")["base_url"], **fields}


def test_a_judge_starts_afresh_each_time_and_an_unreadable_verdict_fails(tmp_path):
    (tmp_path / "poem.txt").write_text("Roses are red")
    (tmp_path / ".env").write_text("KEY=hidden")
    poet = script("ann", "DONE", "DONE", "DONE")
    with ModelServer(in_turn("VERDICT: FAIL\nIt lacks a rhyme.", "Lovely!", "VERDICT: PASS")) as server:
        run = goal_run(poet, judge=judge(server, criteria="It rhymes."), workspace=str(tmp_path))
    asked = server.calls[-1].messages
    assert [(c["passed"], c["unreadable"]) for c in checks(run)] == [
        (False, False),
        (False, True),
        (True, False),
    ]
    assert [message["role"] for message in asked] == ["system", "user"]
    assert all(
        words in asked[1]["content"] for words in ("Pick a language.", "It rhymes.", "> Roses are red")
    )
    assert not any(words in asked[1]["content"] for words in ("lacks a rhyme", "hidden"))
    assert "It lacks a rhyme." in all_posts(run.id)[1].text
    assert (run.verified, run.tokens) == (True, 330)


def test_a_judge_with_a_wrong_key_ends_the_run_at_once():
    with ModelServer(lambda call: Fails(401)) as server:
        run = goal_run(script("ann", "DONE"), judge=judge(server))
    assert run.end_reason == "error"


def test_every_kind_of_member_can_join_a_quorum(tmp_path):
    (tmp_path / "finisher.py").write_text("def reply(turn):\n    return 'DONE'\n")
    with ModelServer(lambda call: "DONE") as server:
        members = [
            *(server.member("model"), command("command", "echo DONE"), script("script", "DONE")),
            {"name": "python", "kind": "python", "callable": "finisher:reply"},
            {"name": "simulated", "kind": "simulated"},
        ]
        run = goal_run(*members, termination_policy="all-agents", folder=str(tmp_path))
    assert run.end_reason == "done"
