"""A marker in every free-text field of every kind of run is nowhere once it is withheld."""

import pytest

from boards.reading import all_posts, records
from boards.tokens import issue_member_token, issue_user_token
from boards.writer import write
from runs.engine.driving import drive
from runs.engine.lifecycle import close_run
from runs.engine.posting import Poster
from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.export.checking import verify_export
from runs.export.exporting import export
from runs.importers.importing import Import
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.results import vote_history
from runs.record.verification import verify_run
from runs.replay.interventions import Intervention
from runs.replay.planning import create_replay, plan_replay
from tests.export import verifier
from tests.pages.boards import open_run, say
from tests.support.api import Api
from tests.support.experiments import finished_experiment, simulated
from tests.support.leaks import SECRET, leaking, live_answers, paths_about, rows_with_the_secret
from tests.support.model_server import ModelServer, Says, in_turn
from tests.support.processes import Server, swarmboard_json
from tests.support.runs import external, finished_run, script
from tests.support.spans import Exporter, chat, message, span


def marked(field):
    return f"The marzipan {field} is sk-{SECRET}"


RIGHT, WRONG = f"Right {SECRET}", f"Wrong {SECRET}"
PROMPTS = {
    "system": marked("system prompt"),
    "first": marked("first prompt") + " {goal} {task.hint} {instruction}",
    "next": marked("next prompt") + " {posts} Again?",
    "post": marked("layout") + " {author}: {text} ({vote})",
    "retry": marked("retry"),
}


def a_swarm_and_its_replays(models, **more):
    models.answer = in_turn(
        ann=[Says(f"VOTE: {RIGHT}\n{marked('reply')}", reasoning=marked("thought"))] * 4,
        bob=[marked("reply with no vote"), f"VOTE: {WRONG}", *[f"VOTE: {RIGHT}"] * 4],
    )
    run = finished_run(
        models.member("ann", persona=marked("persona"), extra_body={"type": marked("setting")}),
        models.member("bob", prompts=PROMPTS),
        script("cy", f"VOTE: {WRONG}\n{marked('script')}", f"VOTE: {WRONG}"),
        simulated("di", belief=RIGHT, arguments={RIGHT: [marked("argument")]}),
        name=marked("name"),
        goal=marked("goal") + " {task.hint}",
        task={"hint": marked("task value"), "code": marked("other column")},
        vote={"options": [RIGHT, WRONG], "gold": RIGHT},
        rounds=2,
    )
    swaps = {"cy": {"persona": marked("swap"), "replies": [marked("swapped script")] * 2}}
    rewriting = Intervention(rewrite="p1", text=f"VOTE: {WRONG}\n{marked('rewritten post')}")
    for changes in ({"changes": swaps, "from_round": 2}, {"intervention": rewriting}):
        drive(create_replay(plan_replay(run, trusted=True, **changes)))
    return run


def a_meeting(**more):
    quoter = {"name": "bob", "kind": "quoter", "tag": f"tag-{SECRET}", "persona": marked("persona")}
    run = finished_run(
        script("ann", marked("script")), quoter, mode="meeting", name="", goal=marked("goal"), rounds=1
    )
    drive(create_replay(plan_replay(run, trusted=True)))
    return run


def a_goal_run(**more):
    line = f"echo 'TAKE: {marked('key')}'; echo '{marked('post')}'; echo '{marked('error output')}' >&2"
    line += f"; echo '{marked('edit')}' > test_{SECRET}.py"
    return finished_run(
        {"name": "ann", "kind": "command", "command": line},
        {"name": "bob", "kind": "command", "command": f"echo '{marked('failure')}' >&2; exit 1"},
        {"name": "cy", "kind": "command", "command": f"sleep 0.5; echo done-{SECRET}"},
        mode="goal",
        goal=marked("goal"),
        keys=[marked("key"), marked("key that nobody takes")],
        until=[f"said done-{SECRET}", f"check echo '{marked('check')}'", "after 20s"],
        termination_policy="first",
    )


def a_judged_run(models, **more):
    models.answer = in_turn(judge=[f"{marked('verdict')}\nVERDICT: PASS"])
    judge = {"model": "judge", "base_url": models.url, "criteria": marked("criteria")}
    return finished_run(script("ann", "DONE"), mode="goal", goal=marked("goal"), judge=judge)


def an_open_run(**more):
    run = open_run(
        members=[external("ann") | {"persona": marked("persona")}, external("bob")], goal=marked("goal")
    )
    with write(run.id) as board:
        ann, bob = Poster(run, board, "ann"), Poster(run, board, "bob")
        ann.take(marked("key"))
        bob.take(marked("key"))
        bob.post({"kind": "tell", "text": marked("refused post"), "re": "p99"})
        for poster, vote in ((ann, RIGHT), (bob, WRONG), (bob, RIGHT), (bob, "Plain")):
            poster.post({"kind": "result", "text": f"VOTE: {vote}"})
        Poster(run, board, "person:ada").post({"kind": "tell", "text": marked("person's post")})
    return run


def an_experiment(**more):
    tasks = [
        {"id": f"id-{SECRET}", "goal": marked("task"), "gold": RIGHT, "options": [RIGHT, WRONG]},
        {"id": "plain", "goal": "A plain question", "gold": "A", "options": ["A", "B"]},
    ]
    experiment = finished_experiment(
        name=marked("experiment"),
        tasks=tasks,
        run={
            "goal": marked("template") + " {goal}",
            "rounds": 1,
            "members": [simulated("ann"), simulated("bob")],
        },
        factors={"members.ann.persona": [f"{SECRET} first", f"{SECRET} second"]},
    )
    return experiment.cells.filter(task=0).first().run


def an_import(folder, project, **more):
    rows = [
        "run,round,speaker,text,question,gold,note",
        f"one-{SECRET},1,ann,ANSWER: {RIGHT},{marked('question')},{RIGHT},{marked('column')}",
        f"one-{SECRET},1,bob,ANSWER: {WRONG},,{RIGHT},",
        f"two,1,ann,ANSWER: yes,Plain?,yes,{marked('column')}",
    ]
    (folder / "log.csv").write_text("\n".join(rows))
    return Run.objects.get(pk=Import(project).of([(folder / "log.csv", "log.csv")])["runs"][0])


def an_observed_run(project, user, **more):
    prompt = [message("system", marked("system prompt")), marked("question")]
    said = f"{marked('post')}\nVOTE: {RIGHT}"
    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": f"fetch_{SECRET}",
        "gen_ai.agent.name": "bob",
        "gen_ai.tool.call.arguments": marked("argument"),
        "gen_ai.tool.call.result": marked("result"),
    }
    return Exporter(project, user).run_of(
        chat("a", 1, "ann", said, prompt, more={"app.note": marked("attribute")}),
        span("b", 2, tool),
        span("c", 3, {"db.statement": marked("query")}, name=marked("span")),
        chat("d", 4, "bob", f"VOTE: {WRONG}", [*prompt, said]),
    )


def tally_of(run):
    """All that the votes say, apart from their wording."""
    run = Run.objects.get(pk=run.pk)
    history = vote_history(run)
    number_of = {vote: n for n, vote in enumerate(dict.fromkeys(ballot.vote for ballot in history))}
    shown = run_json(run)
    verdicts = [shown[name] for name in ("converged", "correct", "end_reason")]
    return [(b.member, number_of[b.vote], b.flip) for b in history], number_of.get(shown["answer"]), verdicts


def withhold_everywhere(user, run):
    """As an admin would: from the run's spec, with every copy that is listed."""
    api, path = Api(user), f"/runs/{run.id}/entries/2"
    copies = api.post(f"{path}/occurrences", {"words": SECRET}).json()["elsewhere"]
    assert [copy for copy in copies if copy["obstacle"]] == []
    also = [{name: copy[name] for name in ("run", "seq", "experiment")} for copy in copies]
    answer = api.post(f"{path}/withhold", {"reason": "A key", "words": SECRET, "also": also}).json()
    assert answer.get("elsewhere") == [], answer


# The types of entry that each kind of run must have put the marker in.
REACHED = {
    a_swarm_and_its_replays: {"opened", "spec", "turn_started", "turn", "post", "replay", "closed"},
    a_meeting: {"spec", "turn_started", "turn", "post"},
    a_goal_run: {"opened", "spec", "turn_started", "turn", "post", "key", "changes", "check"},
    a_judged_run: {"spec", "check"},
    an_open_run: {"spec", "post", "key", "refusal"},
    an_experiment: {"opened", "spec", "experiment", "turn_started", "post"},
    an_import: {"spec", "post"},
    an_observed_run: {"post", "model_call", "tool_call", "span"},
}


@pytest.mark.parametrize("kind", REACHED)
def test_the_marker_is_nowhere_and_the_record_verifies(kind, operator, user, project, tmp_path):
    with ModelServer() as models:
        run = kind(models=models, folder=tmp_path, project=project, user=user)
    runs, experiments = list(Run.objects.all()), list(Experiment.objects.all())
    tallies, heads = list(map(tally_of, runs)), [verify_run(each).head.hash for each in runs]
    verdicts = [[arm["measures"] for arm in report(each)["arms"]] for each in experiments]
    assert leaking(operator, [run.get_absolute_url(), f"/api/v1/runs/{run.id}/export"])
    assert {record.type for each in runs for record in records(each.id) if SECRET in str(record)} >= REACHED[
        kind
    ]
    assert rows_with_the_secret()

    withhold_everywhere(user, run)

    assert [record for each in runs for record in records(each.id) if SECRET in str(record)] == []
    assert rows_with_the_secret() == set()
    assert leaking(operator, dict.fromkeys(path for each in runs[:3] for path in paths_about(each))) == set()
    assert list(map(tally_of, runs)) == tallies
    for each, head in zip(runs, heads, strict=True):
        assert verify_run(Run.objects.get(pk=each.pk), head).problem is None
        exported = export(each, tmp_path / each.id)
        assert verify_export(tmp_path / each.id, head).problem is None
        assert verifier.verify(tmp_path / each.id / "log.ndjson") == exported.hash
    for experiment, before in zip(Experiment.objects.all(), verdicts, strict=True):
        assert [arm["measures"] for arm in report(experiment)["arms"]] == before
        assert audit(experiment).findings == []
        export(experiment, tmp_path / experiment.id)
        assert verify_export(tmp_path / experiment.id).problem is None


def test_such_exports_import_and_verify_elsewhere(user, tmp_path):
    with ModelServer() as models:
        run = a_swarm_and_its_replays(models)
    close_run(an_open_run())
    withhold_everywhere(user, run)
    for each in Run.objects.all():
        export(each, tmp_path / "exports" / each.id)
    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "elsewhere"), "DATABASE_URL": ""}
    imported = swarmboard_json("import", tmp_path / "exports", env=elsewhere)
    assert (len(imported["runs"]), imported["skipped"]) == (4, [])
    assert swarmboard_json("verify", env=elsewhere)["ok"]
    here = run_json(Run.objects.get(pk=run.pk))
    assert swarmboard_json("show", run.id, env=elsewhere)["votes"] == here["votes"]


def test_no_socket_frame_holds_it(transactional_db, user):
    run = an_open_run()
    tokens = issue_user_token(user), issue_member_token(run.id, "bob")
    with Server("--no-worker") as server:
        assert all(SECRET in answer for answer in live_answers(server, run, *tokens))
        withhold_everywhere(user, run)
        assert not any(SECRET in answer for answer in live_answers(server, run, *tokens))


def test_a_live_run_goes_on_counting_a_withheld_vote_and_key(user):
    run = an_open_run()
    withhold_everywhere(user, run)
    ann, bob = (Api(issue_member_token(run.id, name)) for name in ("ann", "bob"))
    seat = ann.get(f"/runs/{run.id}/seat").json()
    assert (seat["persona"], len(seat["holding"]), SECRET in str(seat)) == ("[withheld]", 1, False)
    with write(run.id) as board:
        assert board.take("bob", marked("key")).code == "key_held"
        assert board.release("ann", marked("key")).ok
    say(run, ("bob", f"VOTE: {RIGHT}", {"kind": "result"}))
    close_run(Run.objects.get(pk=run.pk))
    run.refresh_from_db()
    assert run_json(run)["votes"] == {"ann": run.answer, "bob": run.answer}
    assert all_posts(run.id)[-1].withheld
    assert SECRET not in str(list(records(run.id))) + bob.get(f"/runs/{run.id}/posts").text
    assert verify_run(run).problem is None
