import pytest

from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.kit.run_json import run_json
from runs.spec.files import load_spec
from tests.members import agents
from tests.members.record import KEY, closing_error, entries, errors, everything_stored, said
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db


def python(agent, name="ann", **fields):
    target = agent if ":" in agent else f"tests.members.agents:{agent}"
    return {"name": name, "kind": "python", "callable": target, **fields}


def test_a_callable_gets_its_turn_and_never_gold():
    agents.seen.clear()
    ann = python("follower", persona="Follow.")
    run = finished_run(ann, script("bob", "VOTE: Go"), vote={"gold": "Ada"})

    assert (run.end_reason, run.answer) == ("agreed", "go")
    first, second = agents.seen
    assert (first.member, first.round, first.posts, first.roster) == ("ann", 1, [], ("ann", "bob"))
    assert [(post.author, post.vote) for post in second.posts] == [("bob", "go")]
    assert [message.role for message in second.messages()] == ["system", "user", "assistant", "user"]
    assert second.messages()[0].text.startswith("Follow.")
    assert second.gold is None
    assert "Ada" not in str(second.messages())


def test_an_async_callable_may_report_its_usage():
    run = finished_run(python("awaited"), python("instance", "bob"))

    assert (run.end_reason, run.tokens) == ("agreed", 9)
    (turn,) = [turn for turn in entries(run, "turn") if turn.member == "ann"]
    assert (turn.data["model"], turn.texts["reasoning"]) == ("mine", "Hm.")


def test_blocking_callables_all_think_at_once():
    members = [python("waits_for_all", f"m{number}") for number in range(agents.meeting_point.parties)]
    assert finished_run(*members, rounds=1).end_reason == "agreed"


def test_a_callable_that_hangs_loses_its_turn():
    try:
        run = finished_run(python("hangs"), rounds=1, turn_timeout="0.2s")
    finally:
        agents.released.set()
    assert errors(run) == ["No reply within the time limit of 0.2s."]


def test_none_posts_nothing():
    run = finished_run(python("silent"), rounds=1)
    assert (said(run), errors(run)) == ([], [])


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("raises", "ValueError: Bad key [secret removed] (agents.py"),
        ("exits", "SystemExit"),
        ("stops", "Stop"),
    ],
)
def test_an_exception_fails_the_turn_and_three_drop_the_member(monkeypatch, agent, words):
    monkeypatch.setenv("MY_API_KEY", KEY)
    run = finished_run(python(agent), script("bob", "VOTE: Go"), rounds=4)

    assert [words in error for error in errors(run)] == [True] * 3
    assert (run.end_reason, len(entries(run, "member_dropped"))) == ("rounds", 1)
    assert KEY not in everything_stored(run)


def test_a_key_is_taken_out_of_a_reply_and_nothing_else_is(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", KEY)
    monkeypatch.setenv("MAX_TOKENS", "10000000")
    run = finished_run(python("leaks"))

    assert said(run) == [("ann", "result", "VOTE: 10000000\nMy key is [secret removed]")]
    assert KEY not in everything_stored(run)


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("no_such_module:agent", "could not be imported: ModuleNotFoundError"),
        ("missing", "could not be imported: AttributeError"),
        ("NOT_CALLABLE", "cannot be called"),
        ("returns_a_dict", "Return a str, a Reply or None"),
        ("miscounts", "token counts"),
        ("odd_parameters", "cannot be written as JSON"),
    ],
)
def test_a_wrong_callable_ends_the_run_at_once(agent, words):
    run = finished_run(python(agent))
    assert words in closing_error(run)
    assert len(entries(run, "turn")) == 1


def test_a_module_beside_the_spec_is_found(tmp_path, project, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restored-afterwards")
    (tmp_path / "beside_the_spec.py").write_text("def agent(turn): return 'VOTE: Go'")
    (tmp_path / "run.toml").write_text(
        'goal = "Pick."\n[[members]]\nname = "ann"\nkind = "python"\ncallable = "beside_the_spec:agent"'
    )
    run = create_run(load_spec(tmp_path / "run.toml"), project, trusted=True)

    assert drive(run)
    assert run_json(run)["votes"] == {"ann": "go"}
