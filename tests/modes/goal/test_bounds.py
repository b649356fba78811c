"""Each bound stops a run that has no quorum, under every policy, whatever is hanging."""

import psutil
import pytest

from boards.reading import all_posts, records
from runs.engine.lifecycle import close_run
from runs.members.base import Reply
from runs.members.script import ScriptMember
from runs.modes.goal.episode import check_results, episode
from tests.support.goals import ARMS, audited, command, driven, say
from tests.support.processes import eventually
from tests.support.runs import external, new_run, script

pytestmark = pytest.mark.django_db(transaction=True)
HANG = "echo $$ > pid.new; mv pid.new pid; exec sleep 600"
BOUNDS = {
    "after": "after 1h",
    "idle": "idle 1h",
    "count": "count 6",
    "budget": "budget 1k",
    "owner": "count 99",
}


@pytest.fixture
def clock(monkeypatch):
    """Moves the board's clock on, so that no test has to race a real time limit."""
    from boards import ledger

    real = ledger.unix_ms
    return lambda hours: monkeypatch.setattr(ledger, "unix_ms", lambda: real() + hours * 3_600_000)


@pytest.fixture(autouse=True)
def _costly_replies(monkeypatch):
    scripted = ScriptMember.reply

    async def reply(self, turn):
        costly = any(post.text == "Spend" for post in turn.posts)
        return Reply("That was dear.", output_tokens=1200) if costly else await scripted(self, turn)

    monkeypatch.setattr(ScriptMember, "reply", reply)


@pytest.mark.parametrize("arm", ARMS.values(), ids=ARMS)
@pytest.mark.parametrize("hanging", ["member", "verifier"])
@pytest.mark.parametrize("bound", BOUNDS)
def test_a_bound_stops_the_run_and_ends_what_hangs(arm, hanging, bound, tmp_path, clock):
    last = command("cy", HANG) if hanging == "member" else script("cy", "DONE")
    until = ["after 9h"] * (bound != "after") + [BOUNDS[bound], f"check {HANG}"]
    members = external("ann"), script("bob", "" if hanging == "member" else "DONE"), last
    run = new_run(*members, mode="goal", until=until, workspace=str(tmp_path), **arm)
    say(run, "ann", "Begin" if hanging == "member" else "DONE")
    with driven(run):
        eventually((tmp_path / "pid").exists)
        if bound in ("after", "idle"):
            clock(hours=2)
            nudge(run)
        elif bound == "count":
            for number in range(6):
                say(run, "ann", f"Note {number}")
        elif bound == "budget":
            say(run, "ann", "Spend", to="bob")
        else:
            close_run(run)
    assert (audited(run).end_reason, run.verified) == (bound, None)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert [check["passed"] for check in check_results(records(run.id))] == [None] * (hanging == "verifier")
    if bound == "budget":
        assert episode(records(run.id))["overshoot"] == 200
    if bound == "count":
        assert len(all_posts(run.id)) == 6


def nudge(run):
    """The driver sleeps by the real clock, so it needs a reason to look at the board's."""
    from boards.writer import write

    with write(run.id) as board:
        if not board.state.closed:
            board.append("notice", {"member": "ann"}, {"text": "Time has passed."})


@pytest.mark.parametrize("bound", ["after", "idle"])
def test_time_bounds_fire_by_themselves(bound):
    run = new_run(command("ann", "sleep 600"), mode="goal", until=[f"{bound} 200ms"])
    with driven(run):
        pass
    assert audited(run).end_reason == bound
    assert run.duration_ms >= 200


def test_a_full_board_stops_the_run():
    members = [script(name, *(f"{name} {number}" for number in range(9))) for name in ("ann", "bob")]
    run = new_run(*members, mode="goal", limits={"max_posts": 5})
    with driven(run):
        pass
    assert (audited(run).end_reason, len(all_posts(run.id))) == ("board_full", 5)
