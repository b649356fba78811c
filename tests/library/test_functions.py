import asyncio
import functools
import subprocess
import sys

import pandas as pd
import pytest

import swarmboard
from runs.spec.errors import SpecError
from swarmboard.library.given import path_of
from tests.support.manual import blocks
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer
from tests.support.processes import ROOT, environment


def says(vote):
    return lambda turn: f"VOTE: {vote}"


def follower(turn):
    votes = [post.vote for post in turn.posts if post.vote]
    return f"RE: {turn.posts[0].id}\nVOTE: {votes[0]}" if votes else "VOTE: 1"


def test_a_run_takes_functions_and_gives_tables(db, capsys):
    members = [{"name": "ann", "callable": says(2)}, follower]
    run = swarmboard.run({"goal": "1 + 1?", "vote": {"gold": 2}, "members": members})
    assert (run.answer, run.correct, run.members) == ("2", True, ["ann", "follower"])
    assert "Agreed on 2" in capsys.readouterr().err
    turns = run.turns().set_index(["member", "round"]).loc["follower"]
    assert turns[["vote", "correct", "flip"]].to_numpy().tolist() == [["1", False, False], ["2", True, True]]
    posts = swarmboard.load(run.url).posts()
    last = posts.iloc[-1]
    assert (last["from"], last["vote"], last["round"]) == ("follower", "2", 2)
    assert posts.set_index("id").loc[last["re"], "from"] == "ann"


def test_a_run_takes_a_path_and_can_be_quiet(db, capsys):
    assert swarmboard.run(ROOT / "examples" / "scripted.toml", progress=False).status == "closed"
    assert capsys.readouterr() == ("", "")


def test_closures_with_the_same_code_stay_apart(db):
    members = [{"name": name, "callable": says(name)} for name in "ab"]
    assert swarmboard.run({"goal": "?", "rounds": 1, "members": members}).votes == {"a": "a", "b": "b"}


def test_a_path_follows_the_functions_code_and_bound_values():
    assert path_of(follower) == f"{__name__}:follower"
    functions = [says(1), says(2), lambda turn: "1", lambda turn: "2", functools.partial(follower)]
    digests = [path_of(function).partition(":")[2].split("_")[1] for function in functions]
    assert len(set(digests)) == len(functions)
    assert path_of(functions[0]) == path_of(functions[0])


def test_an_experiment_takes_a_dataframe_and_functions_as_a_factor(db):
    def careful(turn):
        return "VOTE: 42"

    def hasty(turn):
        return "VOTE: 41"

    tasks = pd.DataFrame({"id": range(7), "goal": "?", "gold": [42] * 6 + [None]})
    spec = {
        "tasks": tasks,
        "run": {"members": [{"name": "ann", "callable": hasty}]},
        "factors": {"members.ann.callable": (hasty, careful)},
    }
    assert swarmboard.experiment(spec, dry_run=True)["planned"] == 14
    study = swarmboard.experiment(spec)
    assert "100 points higher with the function “careful” for ann" in study.headline
    assert set(study.runs().gold.dropna()) == {"42"}
    assert study.turns().groupby("arm").correct.mean().tolist() == [1, 0]
    assert study.contrasts().set_index("measure").loc["correct", "difference"] == 1
    assert study.headline in str(study)
    assert swarmboard.load(study.id).report == study.report


def test_an_experiment_resumes_with_a_larger_budget(db):
    with ModelServer(lambda call: "VOTE: A") as server:
        tasks = [{"id": n, "goal": "?", "gold": "A"} for n in range(3)]
        spec = {"tasks": tasks, "run": {"members": [server.member("ann")]}}
        stopped = swarmboard.experiment(spec, budget=100, concurrency=1)
        assert stopped.report["stop_reason"] == "budget"
        study = swarmboard.experiment(resume=stopped.id, budget="1m")
    assert study.turns().tokens.tolist() == [INPUT_TOKENS + OUTPUT_TOKENS] * 3


def test_the_functions_work_inside_an_event_loop(transactional_db):
    async def main():
        return swarmboard.run({"goal": "?", "members": [follower]}).turns()

    assert asyncio.run(main()).vote.tolist() == ["1"]


def test_bad_input_names_its_cause(db):
    with pytest.raises(SpecError, match="did you mean 'rounds'"):
        swarmboard.run({"goal": "?", "round": 2, "members": [follower]})
    with pytest.raises(SpecError, match="grader: cannot be a function"):
        swarmboard.experiment({"grader": follower})
    with pytest.raises(TypeError, match="A spec is a dict"):
        swarmboard.experiment([])
    with pytest.raises(LookupError, match="There is no experiment"):
        swarmboard.load("nothing")


def test_the_manuals_example_runs(tmp_path):
    env = environment(SWARMBOARD_DATA=str(tmp_path / "data"), DATABASE_URL="")
    subprocess.run([sys.executable, "-c", *blocks("python", "python")], env=env, cwd=ROOT, check=True)


def test_an_arm_costs_what_it_would_alone_and_the_study_what_was_spent(db):
    with ModelServer(lambda call: "VOTE: A") as server:
        member = server.member("ann", price={"input": 1000, "output": 0})
        arms = [{"name": "short", "rounds": 1}, {"name": "long", "rounds": 2}]
        tasks = [{"id": "t", "goal": "?", "gold": "A"}]
        run = {"members": [member], "until": [], "prompts": {"system": "", "first": "{goal}"}}
        study = swarmboard.experiment({"tasks": tasks, "run": run, "arms": arms})
    assert len(server.calls) == 2
    assert [arm["cost"] for arm in study.report["arms"]] == pytest.approx([0.1, 0.2])
    assert study.turns().cost.tolist() == pytest.approx([0.1] * 3)
    assert "The experiment spent 220 tokens and $0.20." in str(study)
    assert "Accuracy against money" in study.figure("spending")
