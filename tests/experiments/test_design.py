import json
from collections import Counter

import pytest

from runs.experiments.design import Design, Place
from runs.experiments.freezing import freeze, load_plan
from runs.spec.errors import SpecError

MEMBERS = [{"name": name, "kind": "simulated"} for name in ("ann", "bob")]
POLICIES = {"initiation_policy": ["all", "random-single"], "termination_policy": ["first", "all-agents"]}


def design_of(run=(), tasks=3, folder=None, **fields):
    listed = [{"id": f"t{number}", "goal": f"Goal {number}", "gold": "A"} for number in range(tasks)]
    return freeze(
        {"name": "x", "tasks": listed, "run": {"members": MEMBERS, **dict(run)}, **fields}, folder
    ).design


def four_arms(**fields):
    return design_of({"mode": "goal"}, factors=POLICIES, **fields)


def test_every_cell_comes_once_and_blocks_stay_together():
    places = list(four_arms(repeats=2).places())
    assert len(set(places)) == len(places) == 24
    assert all(len({(p.task, p.repeat) for p in places[at : at + 4]}) == 1 for at in range(0, 24, 4))


def test_the_order_follows_its_seed_alone():
    order = list(four_arms(order_seed=7).places())
    assert order == list(four_arms(order_seed=7, policy_seed=99).places())
    assert order != list(four_arms(order_seed=8).places())


def test_the_order_and_seeds_are_the_same_on_every_machine():
    design = four_arms(order_seed=7, policy_seed=11)
    assert (design.arm_order(0, 1), design.run_spec(Place(0, 2, 1)).policy_seed) == ([2, 0, 1, 3], 2454292981)


def test_no_arm_is_favoured_by_the_order():
    design = four_arms(repeats=400)
    firsts = Counter(design.arm_order(task, repeat)[0] for task in range(3) for repeat in range(1, 401))
    assert all(250 < count < 350 for count in firsts.values())


def test_random_single_arms_share_a_seed_and_all_arms_have_none():
    design = four_arms(repeats=2)
    seeds = [[design.run_spec(Place(0, arm, repeat)).policy_seed for arm in range(4)] for repeat in (1, 2)]
    assert all(row[:2] == [None, None] and row[2] == row[3] for row in seeds)
    assert seeds[0][2] != seeds[1][2]


def test_a_design_survives_storage_with_its_hash():
    design = four_arms()
    stored = Design.from_json(json.loads(json.dumps(design.as_json())))
    assert stored.digest == design.digest != four_arms(order_seed=1).digest
    assert stored.run_spec(Place(1, 3, 1)) == design.run_spec(Place(1, 3, 1))


def test_any_field_can_be_a_factor():
    factors = {
        "limits": {"max_posts": [10, 20]},
        "members.*.pull": [0.1],
        "members.bob.persona": ["Be terse."],
    }
    run = design_of({"goal": "Think. {goal}"}, factors=factors).run_spec(Place(2, 1, 1))
    assert (run.goal, run.gold, run.caps.max_posts) == ("Think. Goal 2", "a", 20)
    assert [(member.pull, member.persona) for member in run.members] == [(0.1, ""), (0.1, "Be terse.")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"factors": {"peer": [True, False]}}, "factors.peer: unknown field; did you mean 'peers'"),
        ({"factors": {"peers": []}}, "has no values"),
        ({"factors": {"peers": True}}, "peers must be a list"),
        ({"factors": {"peers": [True, True]}}, "twice"),
        ({"factors": {"members.al.pull": [0]}}, "no member is named 'al'"),
        ({"factors": {"rounds": list(range(1, 100))}}, "the most is 64"),
        ({"repeats": 10**9}, "the most is 100,000"),
        ({"repeat": 2}, "did you mean 'repeats'"),
        ({"budget": "lots"}, "budget"),
        ({"primary": "accuracy"}, "is not a measure"),
        ({"run": {"goal": "Fixed"}}, "put {goal} where"),
        ({"run": {"policy_seed": 1}}, "move it above"),
        ({"run": {"members": [{"name": "cy", "kind": "external"}]}}, "nobody could join"),
        ({"run": {"vote": {"options": ["B", "C"]}}}, "the task 't0' does not fit the run: vote.gold"),
    ],
)
def test_a_bad_spec_names_its_cause(fields, message):
    with pytest.raises(SpecError) as raised:
        design_of(**fields)
    assert message in str(raised.value)


def test_the_hash_covers_the_grader_and_the_workspace(tmp_path):
    (tmp_path / "work").mkdir()
    digests = set()
    for name in ("grade.py", "work/notes.txt", "grade.py"):
        (tmp_path / name).write_text(str(len(digests)))
        design = design_of({"mode": "goal", "workspace": "work"}, folder=tmp_path, grader="python grade.py")
        digests.add(design.digest)
    assert len(digests) == 3


def test_a_grader_inside_the_workspace_is_refused(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/grade.py").touch()
    with pytest.raises(SpecError, match="members must not see"):
        design_of({"mode": "goal", "workspace": "work"}, folder=tmp_path, grader="python work/grade.py")


def tasks_in(tmp_path, content):
    (tmp_path / "tasks").write_bytes(content)
    (tmp_path / "x.toml").write_text('tasks = "tasks"\n[[run.members]]\nname = "ann"\nkind = "simulated"')
    return load_plan(tmp_path / "x.toml").design.tasks


@pytest.mark.parametrize(
    "content",
    [
        b"id,goal,gold\n01,Agent?,007\n02,Version?,3.10\n",
        "\ufeffMy tasks\r\n\r\nID;Question;Answer\r\n01;Agent?;007\r\n;;\r\n02;Version?;3.10".encode(),
        b'{"id": "01", "goal": "Agent?", "gold": "007"}\n{"id": "02", "goal": "Version?", "gold": 3.10}\n',
    ],
)
def test_gold_stays_as_typed(tmp_path, content):
    read = [(task["id"], task["goal"], task["gold"]) for task in tasks_in(tmp_path, content)]
    assert read == [("01", "Agent?", "007"), ("02", "Version?", "3.10")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,goal\na,One\na,Two\n", "line 3: the id 'a' is also on line 2"),
        (b"id,goal\na,\n", "line 2: the goal is empty"),
        (b"id,goal\n", "no tasks"),
        (b"name,text\na,b\n", "no header names the columns"),
    ],
)
def test_a_bad_task_file_names_the_place(tmp_path, content, message):
    with pytest.raises(SpecError, match=message):
        tasks_in(tmp_path, content)
