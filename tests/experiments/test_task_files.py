"""Benchmarks load as they are distributed. The files in `cases` were all misread or refused by 0.1.0."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from boards.votes import parse_vote
from runs.experiments.forms import plan_from_uploads
from runs.experiments.freezing import freeze
from runs.experiments.preview import preview
from runs.experiments.reports import report
from runs.spec.errors import SpecError
from tests.importers.samples import lines, saved
from tests.support.experiments import finished_experiment
from tests.support.processes import swarmboard
from tests.support.requiring import require
from tests.support.runs import script

CASES = Path(__file__).with_name("cases")
GSM8K = Path(__file__).parents[3] / "shared" / "data" / "tasks" / "gsm8k_first_200.jsonl"
GASES = ["iron", "steam", "wood", "salt"]
LISTED = "Which is a gas?\n\nA) iron\nB) steam\nC) wood\nD) salt"


def spec(path, reply="VOTE: 1", run=(), **fields):
    base = {"rounds": 1, "members": [script("ann", reply)], **dict(run)}
    return {"name": "Trial", "tasks": path.name, "run": base, "factors": {}, **fields}


def plan(path, **fields):
    return freeze(spec(path, **fields), path.parent)


def tasks(path, *names, **fields):
    return [tuple(task.get(name) for name in names) for task in plan(path, **fields).design.tasks]


def right(path, reply, **fields):
    correct = report(finished_experiment(folder=path.parent, **spec(path, reply, **fields)))["arms"][0]
    return correct["measures"]["correct"]["count"]


def refusal(path, **fields):
    with pytest.raises(SpecError) as refused:
        plan(path, **fields)
    return str(refused.value)


@pytest.mark.parametrize(
    ("name", "reply", "golds"),
    [
        ("answer-index.jsonl", "VOTE: 3", ["3"]),
        ("answer-index.jsonl", "VOTE: C", ["3"]),
        ("bbh.json", "VOTE: (B) steam", ["B", "A"]),
        ("choice-columns-dropped.csv", "VOTE: steam", ["B"]),
        ("gsm-zero.jsonl", "VOTE: $18.00", ["18", "18"]),
        ("headerless.csv", "VOTE: B", ["B", "A"]),
        ("no-id.jsonl", "VOTE: 18", ["18", "18"]),
        ("parquet.parquet", "VOTE: 18", ["18", "18"]),
    ],
)
def test_a_file_that_was_once_misread(db, name, reply, golds):
    assert tasks(CASES / name, "id", "gold") == [(str(n), gold) for n, gold in enumerate(golds, 1)]
    assert right(CASES / name, reply) == golds.count(golds[0])


def test_a_worked_answer_is_a_gold_for_number_votes():
    assert tasks(CASES / "gsm-number.jsonl", "gold", run={"vote": {"type": "number"}}) == [("18",), ("18",)]


MMLU = {
    "bare.csv": "Which is a gas?,iron,steam,wood,salt,B\nWhich is a word?,problem,input,question,prompt,A\n",
    "bare.tsv": "Which is a gas?\tiron\tsteam\twood\tsalt\tB\n",
    "columns.csv": "input,A,B,C,D,target\nWhich is a gas?,iron,steam,wood,salt,B\n",
    "named.csv": "question,choice1,choice2,choice3,choice4,answer\nWhich is a gas?,iron,steam,wood,salt,b\n",
    "index.jsonl": lines(
        {"question": "Which is a gas?", "subject": "physics", "choices": GASES, "answer": 1}
    ),
    "numpy.csv": "question,choices,answer\nWhich is a gas?,['iron' 'steam' 'wood' 'salt'],1\nQ,['x' 'y'],0\n",
    "pandas.csv": f',question,choices,answer\n0,Which is a gas?,"{GASES}",1\n1,Q,"{GASES}",0\n',
    "pro.json": [
        {"question_id": 70, "question": "Which is a gas?", "options": GASES, "answer": "B", "answer_index": 1}
    ],
}


@pytest.mark.parametrize("name", [*MMLU, "index.parquet"])
def test_every_layout_of_multiple_choice_gives_the_same_prompt_and_gold(db, tmp_path, name):
    if name in MMLU:
        saved(tmp_path, name, MMLU[name])
    else:
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist([json.loads(MMLU["index.jsonl"])]), tmp_path / name
        )
    first = preview(plan(tmp_path / name), trusted=True)["first_task"]
    assert first["prompt"].startswith(f"{LISTED}\n\n")
    assert "exactly one of: A, B, C, D" in first["prompt"]
    assert {first["gold"], first["gold_alias"]} == {"B", "steam"}


@pytest.mark.parametrize("choices", [["B", "A", "O"], ["x", "X", "y"], ["", "?", "long " * 200]])
def test_choices_that_cannot_be_told_apart_by_their_text_go_by_letter(db, tmp_path, choices):
    path = saved(tmp_path, "t.jsonl", lines({"question": "Which?", "choices": choices, "answer": 0}))
    assert (tasks(path, "gold"), right(path, "VOTE: A"), right(path, "VOTE: B")) == ([("A",)], 1, 0)


def test_a_gold_that_could_be_an_index_or_a_value_is_asked_about(db, tmp_path):
    path = saved(tmp_path, "t.csv", "question,choices,answer\nSides of a triangle?,1|2|3|4,2\n")
    assert "could be the choice itself or an index" in refusal(path)
    assert 'gold_is = "index"' in refusal(path)
    meanings = {
        meaning: tasks(path, "gold", gold_is=meaning)[0][0] for meaning in ("value", "index", "position")
    }
    assert meanings == {"value": "2", "index": "3", "position": "2"}
    assert "line 2: the gold '2', read as the choice's letter" in refusal(path, gold_is="letter")
    assert "is read as an index" in preview(plan(CASES / "answer-index.jsonl"), trusted=True)["warnings"][0]


def test_math_loads_from_its_folder_and_is_scored_by_value(db, tmp_path):
    (tmp_path / "test" / "algebra").mkdir(parents=True)
    solutions = {"1.json": "So $\\boxed{\\frac{\\sqrt{2}}{2}}$.", "2.json": "It is $\\boxed{\\text{east}}$."}
    for name, solution in solutions.items():
        saved(
            tmp_path / "test" / "algebra",
            name,
            {"problem": "Find it.", "level": "Level 1", "solution": solution},
        )
    assert tasks(tmp_path / "test", "gold") == [("\\frac{\\sqrt{2}}{2}",), ("\\text{east}",)]
    assert right(tmp_path / "test", "So \\boxed{\\frac{1}{\\sqrt2}}", run={"vote": {"read": "boxed"}}) == 1


@pytest.mark.parametrize(
    ("boxed", "vote"),
    [
        ("90^\\circ", "90"),
        ("5.4 \\text{ cents}", "5.40"),
        ("15\\mbox{ cm}^2", "15"),
        ("\\$32,\\!348", "32348"),
        ("x-1", "-1 + x"),
        ("\\left( 3, \\frac{\\pi}{2} \\right)", "(3,\\pi/2)"),
        ("\\begin{pmatrix} -1/3 \\\\\n 2 \\end{pmatrix}", "\\begin{pmatrix}-\\frac13\\\\2\\end{pmatrix}"),
        ("x \\in [-2,7]", "[-2, 7]"),
        ("\\text{(C)}", "C"),
        ("52_8", "52_8"),
    ],
)
def test_the_ways_in_which_math_writes_its_answers(tmp_path, boxed, vote):
    path = saved(tmp_path, "t.json", {"problem": "Find it.", "solution": f"So $\\boxed{{{boxed}}}$."})
    (run,) = plan(path).design.arm_specs()
    assert run.gold is not None
    assert parse_vote(f"VOTE: {vote}", run.vote_rule) == run.gold


@pytest.mark.parametrize(
    ("example", "reply"),
    [
        ({"input": "Is it so?\nOptions:\n- Yes\n- No", "target": "No"}, "VOTE: No, because it is not."),
        ({"input": "Close the brackets: ( [", "target": "] )"}, "VOTE: ] )"),
        ({"input": "((-1 + 2) * -24) =", "target": "-24"}, "VOTE: minus 24"),
    ],
)
def test_the_other_kinds_of_big_bench_hard(db, tmp_path, example, reply):
    assert right(saved(tmp_path, "t.json", {"canary": "x", "examples": [example]}), reply) == 1


def test_columns_and_a_pattern_can_be_named(tmp_path):
    path = saved(tmp_path, "t.csv", 'q,question,x,y,key\nWhich?,unused,tea,rum,"Because.\nAnswer: B"\n')
    columns = {"goal": "q", "gold": "key", "options": ["x", "y"]}
    read = tasks(path, "goal", "gold", columns=columns, gold_pattern="Answer: (.)")
    assert read == [("Which?\n\nA) tea\nB) rum", "B")]
    assert "line 2: gold_pattern finds nothing" in refusal(path, columns=columns, gold_pattern="Gold: (.)")
    assert "exactly one group" in refusal(path, gold_pattern="Answer")
    assert "no column 'kee' for columns.gold" in refusal(path, columns={"gold": "kee"})
    assert "several lines; give a gold_pattern" in refusal(path, columns={"gold": "key"})
    bare = saved(tmp_path, "bare.csv", "4,2 + 2?\n6,3 + 3?\n")
    assert tasks(bare, "goal", "gold", columns={"goal": 2, "gold": 1}) == [("2 + 2?", "4"), ("3 + 3?", "6")]


def test_a_sample_is_seeded_nested_and_keeps_its_row_numbers(tmp_path):
    path = saved(tmp_path, "t.jsonl", lines(*({"question": f"Q{n}", "answer": n} for n in range(1, 101))))
    five, ten = tasks(path, "id", "gold", sample=5), tasks(path, "id", "gold", sample=10)
    assert (len(five), len(ten), five) == (5, 10, tasks(path, "id", "gold", sample=5))
    assert set(five) < set(ten)
    assert all(id == gold for id, gold in ten)
    assert five != tasks(path, "id", "gold", sample=5, sample_seed=1)
    assert len(tasks(path, "id", sample=500)) == 100


def test_every_column_can_be_used_and_one_that_holds_the_gold_is_known(db, tmp_path):
    rows = {"question": "Who?", "passage": "Ann ran.", "answer": "Ann"}, {"question": "And?", "answer": "Bob"}
    path = saved(tmp_path, "t.jsonl", lines(*rows))
    assert "never see the column 'passage'" in preview(plan(path), trusted=True)["warnings"][0]
    shown = preview(plan(path, run={"goal": "{task.passage} {goal}"}), trusted=True)
    assert shown["first_task"]["prompt"].startswith("Ann ran. Who?")
    assert not any("passage" in warning for warning in shown["warnings"])
    assert right(path, "VOTE: {task.answer}") == 2
    assert plan(path, reply="VOTE: {task.answer}").design.arm_specs()[0].uses_gold


def test_rows_in_the_spec_and_uploads_are_read_as_files_are():
    listed = {**spec(CASES), "tasks": [{"question": "Which is a gas?", "choices": GASES, "answer": "B"}]}
    assert freeze(listed).design.tasks[0]["goal"] == LISTED
    own = freeze({**listed, "tasks": [{"goal": "How many?", "gold": "So.\n#### 5", "hint": "Few"}]})
    assert own.design.tasks == [{"id": "1", "goal": "How many?", "gold": "5", "values": {"hint": "Few"}}]
    design = b'name = "x"\nsample = 1\nrun.members = [{name = "a", kind = "simulated"}]'
    uploaded = plan_from_uploads([design], [(CASES / "parquet.parquet").read_bytes()], "gsm.parquet")
    assert [task["gold"] for task in uploaded.design.tasks] == ["18"]


def test_a_damaged_parquet_file_is_refused_as_that(tmp_path):
    (tmp_path / "t.parquet").write_bytes((CASES / "parquet.parquet").read_bytes()[:200])
    assert "the Parquet file is damaged or cut off" in refusal(tmp_path / "t.parquet")


def test_gsm8k_as_distributed():
    require(GSM8K.exists(), "the public tasks are not here")
    last_words = [json.loads(line)["answer"].split()[-1] for line in GSM8K.read_text().splitlines()]
    assert [gold for (gold,) in tasks(GSM8K, "gold")] == last_words


@pytest.mark.django_db(transaction=True)
def test_the_dry_run_shows_the_first_task_with_its_gold(tmp_path):
    saved(tmp_path, "t.csv", MMLU["bare.csv"])
    design = saved(tmp_path, "e.toml", 'tasks = "t.csv"\nrun.members = [{name = "ann", kind = "simulated"}]')
    printed = swarmboard("experiment", design, "--dry-run").stdout
    assert "B) steam" in printed
    assert "Gold: B (steam)" in printed
