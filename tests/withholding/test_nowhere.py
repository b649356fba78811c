"""After withholding, the text is nowhere."""

from boards.reading import all_posts
from boards.tokens import issue_member_token, issue_user_token
from runs.engine.driving import drive
from runs.export.exporting import export
from runs.importers.importing import Import
from runs.models import Run
from runs.record.verification import verify_run
from runs.replay.planning import create_replay, plan_replay
from tests.importers.samples import debate, saved
from tests.support.api import Api
from tests.support.leaks import SECRET, leaking, live_answers, paths_about
from tests.support.model_server import ModelServer, Says, in_turn
from tests.support.processes import Server, swarmboard
from tests.support.runs import finished_run, script

LEAK = f"VOTE: Rust\nI found sk-{SECRET} in the marzipan file."


def withhold_with_copies(user, run, post):
    api, path = Api(user), f"/runs/{run.id}/posts/{post.id}"
    copies = api.post(f"{path}/occurrences", {}).json()["elsewhere"]
    also = [{"run": copy["run"], "seq": copy["seq"]} for copy in copies]
    assert api.post(f"{path}/withhold", {"reason": "A key", "also": also}).json()["elsewhere"] == []
    return copies


def test_a_leak_by_a_model_is_nowhere_afterwards(transactional_db, operator, user, tmp_path):
    quoting = Says("", tools=[("post", {"kind": "result", "text": f"VOTE: Go\nIs sk-{SECRET} yours?"})])
    answers = in_turn(ann=[Says(LEAK, reasoning=f"I will use sk-{SECRET}.")], bob=["VOTE: Go", quoting, ""])
    with ModelServer(answers) as models, Server("--no-worker") as server:
        run = finished_run(models.member("ann"), models.member("bob", tools=True), rounds=2)
        drive(replay := create_replay(plan_replay(run, {}, trusted=True)))
        [post] = [post for post in all_posts(run.id) if post.author == "ann"]
        tokens = issue_user_token(user), issue_member_token(run.id, "bob")

        before = " ".join(leaking(operator, paths_about(run)))
        for place in ("prompt.txt", "/export", "/search", "/admin/boards/entry", "/api/v1/runs"):
            assert place in before
        assert all(SECRET in answer for answer in live_answers(server, run, *tokens))
        export(run, tmp_path / "earlier")

        copies = withhold_with_copies(user, run, post)
        assert {"refused post", "raw reply"} <= {copy["what"] for copy in copies}
        assert {copy["run"] for copy in copies} == {run.id, replay.id}
        Import(run.project, user).of([(tmp_path / "earlier", "earlier")])
        sent = len(models.calls)
        swap = plan_replay(Run.objects.get(pk=run.id), {"bob": {"persona": "Terse."}}, trusted=True)
        drive(later := create_replay(swap))

        assert leaking(operator, dict.fromkeys([*paths_about(run), *paths_about(replay)])) == set()
        assert not any(SECRET in answer for answer in live_answers(server, run, *tokens))
        assert models.calls[sent:]
        assert SECRET not in str(models.calls[sent:]) + str(all_posts(later.id))
    assert all(verify_run(each).ok for each in Run.objects.all())
    export(Run.objects.get(pk=run.id), tmp_path / "later")
    assert swarmboard("verify", tmp_path / "later").returncode == 0
    assert SECRET not in swarmboard("show", run.id, "--json").stdout


def test_a_leak_in_an_imported_log_is_nowhere_afterwards(operator, user, project, tmp_path):
    leak = rf"The marzipan key is sk-{SECRET}, so \boxed{{13}}"
    log = {"What is 7 + 5?": debate("#### 12", [r"\boxed{12}", r"Still \boxed{12}"], [leak, r"\boxed{12}"])}
    log["What is 2 + 2?"] = debate("#### 4", [r"\boxed{4}"], [r"\boxed{4}"])
    path = saved(tmp_path, "debate.json", log)
    run = Run.objects.get(pk=Import(project, user).of([(path, path.name)])["runs"][0])
    [post] = [post for post in all_posts(run.id) if SECRET in post.text]
    assert any("experiments" in path for path in leaking(operator, paths_about(run)))
    withhold_with_copies(user, run, post)
    Import(project, user).of([(path, path.name)])
    assert leaking(operator, paths_about(run)) == set()
    assert verify_run(run).ok


def test_a_leak_by_a_script_is_nowhere_afterwards(operator, user, tmp_path):
    run = finished_run(script("ann", LEAK), script("bob", "VOTE: Rust", "Unsaid.", LEAK), rounds=1)
    assert any(path.endswith("/entries") for path in leaking(operator, paths_about(run)))
    withhold_with_copies(user, run, all_posts(run.id)[0])
    drive(replay := create_replay(plan_replay(Run.objects.get(pk=run.id), {}, trusted=True)))

    assert leaking(operator, [*paths_about(run), *paths_about(replay)]) == set()
    assert all(verify_run(each).ok for each in (run, replay))
