"""Imports say what their source says. The files in `cases` were all read wrongly by version 0.1.0."""

import json
import random
from pathlib import Path

import pytest
from backports.zstd import zipfile

from boards.reading import all_posts
from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.export.checking import verify_export
from runs.export.writing import write_run
from runs.importers.rescoring import rescore
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.results import outcome_sentence, vote_history
from runs.record.verification import verify_run
from tests.importers import samples
from tests.importers.samples import lines, saved

CASES, INSPECT = Path(__file__).with_name("cases"), Path(__file__).with_name("inspect")


@pytest.fixture
def runs_of(bring):
    def runs_of(path):
        result = bring(path)
        assert result["skipped"] == []
        runs = [Run.objects.get(pk=id) for id in result["runs"]]
        assert all(verify_run(run).ok for run in runs)
        return runs

    return runs_of


def said(run):
    return [(post.author, post.text) for post in all_posts(run.id)]


def accuracy():
    return report(Experiment.objects.latest("created_at"))["arms"][0]["measures"]["correct"]


def all_vote(vote, count):
    return {"cast": [vote] * count, "converged": True, "correct": True}


EXPECTED = {
    "answer-numbers-as-text.csv": [all_vote("1000", 4)],
    "boxed-calculation.json": [all_vote("6", 2)],
    "boxed-fraction-gold.json": [all_vote("0.5", 3)],
    "boxed-misread.json": [{"cast": ["-3", "1.5", "10000", "1500000"]}],
    "inspect-handoff-one-speaker.json": [
        {"members": ["user", "lab/model", "tool transfer_to_helper", "helper"]}
    ],
    "inspect-scores-ignored.json": [{"correct": True}, {"correct": False}],
    "inspect-verdict-contradicted.json": [
        {"answer": "18", "correct": True},
        {"answer": "bicycle", "correct": True},
    ],
    "json-list-role-hides-speaker.json": [
        {"members": ["ann", "bob", "cy"], "rounds": 2, "answer": "12", "correct": True}
    ],
    "letter-misread.json": [all_vote("b", 4)],
    "mallm-worded-solution.json": [all_vote("c", 3)],
    "table-newest-first.csv": [{"history": ["1", "1", "2", "2"], "answer": "2", "correct": True}],
    "table-question-no-run.csv": [all_vote("4", 2), all_vote("6", 2)],
    "table-role-and-name.csv": [{"members": ["system", "user", "planner"]}],
    "table-sheet-per-debate.xlsx": [{"correct": True}, {"correct": True}],
    "table-source-and-user.csv": [{"members": ["ann", "bob"]}],
    "table-vote-column.csv": [{**all_vote("rust", 2), "history": ["rust", "go", "rust", "rust"]}],
    "thinking-part-voted.json": [{"cast": [], "texts": ["Add 5 and 7.", "I am not sure."]}],
}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_a_log_that_was_once_misread(runs_of, name):
    for run, expected in zip(runs_of(CASES / name), EXPECTED[name], strict=True):
        shown = run_json(run)
        shown["cast"] = list(shown["votes"].values())
        shown["history"] = [ballot["vote"] for ballot in shown["vote_history"]]
        shown["texts"] = [text for _, text in said(run)]
        assert {field: shown[field] for field in expected} == expected


def test_a_wrong_answer_of_another_kind_than_the_gold_still_counts(runs_of, tmp_path):
    rows = ["run,speaker,text,gold", "l,a,ANSWER: C,C", "l,b,ANSWER: Go,C", "l,c,ANSWER: Go,C"]
    rows += ["n,a,ANSWER: 5,5", "n,b,ANSWER: 2\\sqrt3,5", "n,c,ANSWER: \\sqrt{12},5"]
    runs = runs_of(saved(tmp_path, "t.csv", "\n".join(rows)))
    assert [(run.answer, run.correct) for run in runs] == [("go", False), ("2 \\sqrt{3}", False)]


def header_of(log):
    with zipfile.ZipFile(log) as archive:
        return json.loads(archive.read("header.json"))


@pytest.mark.parametrize("name", ["quiz", "choices"])
def test_accuracy_is_what_inspect_itself_reports(runs_of, name):
    runs_of(INSPECT / f"{name}.eval")
    own = header_of(INSPECT / f"{name}.eval")["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert accuracy()["value"] == pytest.approx(own)
    assert audit(Experiment.objects.get()).ok


def test_an_inspect_sample_that_errored_is_spoiled_even_after_rescoring(runs_of, signed_in):
    runs = runs_of(INSPECT / "quiz.eval")
    assert [(run.correct, run.spoiled) for run in runs] == [(True, False)] * 2 + [
        (False, False),
        (None, True),
    ]
    assert "The model server went away" in run_json(runs[3])["faults"][0]["message"]
    assert "The model server went away" in signed_in.get(runs[3].get_absolute_url()).text
    assert signed_in.get(f"{runs[3].get_absolute_url()}evidence/").status_code == 200
    assert "includes" in signed_in.get(f"{runs[0].get_absolute_url()}source/").text
    rescored = rescore(runs[0], "answer@2", None, whole_file=True)
    assert [run.correct for run in rescored] == [True, True, None, None]
    assert all(verify_run(run).ok for run in rescored)
    assert [run.correct for run in rescore(runs[0], "original", None, whole_file=True)] == [
        True,
        True,
        False,
        None,
    ]


@pytest.mark.parametrize(
    ("value", "correct"),
    [(1, True), (0.0, False), (True, True), ("N", False), ("P", None), (7, None), ([1], None)],
)
def test_only_a_full_mark_is_right_and_only_none_is_wrong(runs_of, tmp_path, value, correct):
    sample = samples.inspect_sample(1, scores={"judge": {"value": value}})
    (run,) = runs_of(saved(tmp_path, "log.json", {**samples.INSPECT_HEADER, "samples": [sample]}))
    assert run.correct is correct


def test_each_agent_of_an_inspect_sample_keeps_its_name(runs_of):
    (panel,), (handoff,) = runs_of(INSPECT / "panel.eval"), runs_of(INSPECT / "handoff.eval")
    assert [author for author, _ in said(panel)] == ["user", "ann", "bob", "user", "mockllm/model"]
    assert (said(panel)[2][1], panel.answer, panel.correct) == ("I get 13. ANSWER: 13", "12", True)
    by_agents = [each for each in said(handoff) if each[0] in ("helper", "checker")]
    assert by_agents == [("helper", "[helper] It is twelve."), ("checker", "Yes, it is.")]


def test_an_older_inspect_log_has_its_agents_inside_its_events_and_its_grader_apart(runs_of, tmp_path):
    def call(text):
        return {
            "event": "model",
            "output": {"choices": [{"message": {"role": "assistant", "content": text}}]},
        }

    events = [
        {"event": "subtask", "name": "critic", "events": [call("I doubt it.")]},
        call("It is 12."),
        {"event": "step", "type": "scorer", "action": "begin"},
        {"event": "subtask", "name": "grader", "events": [call("GRADE: C")]},
    ]
    messages = [{"role": "user", "content": "5 + 7?"}, {"role": "assistant", "content": "It is 12."}]
    log = {**samples.INSPECT_HEADER, "samples": [{"id": 1, "messages": messages, "events": events}]}
    (run,) = runs_of(saved(tmp_path, "old.json", log))
    assert said(run) == [("user", "5 + 7?"), ("critic", "I doubt it."), ("mock/model", "It is 12.")]


def mallm(references, solutions, final):
    """With the keys that mallm 1.0.5 writes for an ablation, or with no solutions, for a baseline."""
    memory = solutions and [
        {"message_id": turn, "turn": turn, "message": "I worked it out.", "solution": solution}
        for turn, solution in enumerate(solutions)
    ]
    nothing = dict.fromkeys(["personas", "paradigm", "agreements", "agentMemory"])
    return {
        "input": ["How many?"],
        "references": references,
        "finalAnswer": final,
        "globalMemory": memory,
        **nothing,
    }


def test_mallm_baselines_ablations_and_worked_references(runs_of, tmp_path):
    worked = ["48 + 24 = <<48+24=72>>72\n#### 72"]
    debates = [
        mallm(worked, None, "Natalia sold 72 clips in April and May."),
        mallm(["#### 72"], None, "Final Solution: 70"),
        mallm(worked, ["70", "The answer is $72.00"], "The answer is $72.00"),
        mallm(["Erie", "Presque Isle"], ["Erie", "The answer is Presque Isle."], "Presque Isle"),
    ]
    runs = runs_of(saved(tmp_path, "ablation.json", debates))
    assert [(run.answer, run.correct, run.rounds) for run in runs] == [
        ("72", True, 1),
        ("70", False, 1),
        ("72", True, 2),
        ("presque isle", True, 2),
    ]


def test_mallms_own_decision_is_the_answer(runs_of, tmp_path):
    debate = json.loads((CASES / "mallm-worded-solution.json").read_text())
    (run,) = runs_of(saved(tmp_path, "judged.json", {**debate, "finalAnswer": "B) wood"}))
    assert (run.answer, run.correct) == ("b", False)
    assert outcome_sentence(run, vote_history(run)).endswith("The log gives its answer as B. Wrong.")


@pytest.mark.parametrize("name", ["inspect/quiz.eval", "cases/mallm-worded-solution.json"])
def test_a_sources_own_verdicts_survive_an_export(runs_of, tmp_path, name):
    for number, run in enumerate(runs_of(CASES.parent / name)):
        (tmp_path / str(number)).mkdir()
        write_run(run, tmp_path / str(number))
        assert verify_export(tmp_path / str(number)).ok


def test_an_autogen_thought_is_no_post_and_no_vote(runs_of, tmp_path):
    messages = [
        {"source": "ann", "type": "TextMessage", "content": "ANSWER: 12"},
        {"source": "bob", "type": "TextMessage", "content": "ANSWER: 12"},
        {"source": "bob", "type": "ThoughtEvent", "content": "Or perhaps ANSWER: 13"},
    ]
    (run,) = runs_of(saved(tmp_path, "team.json", messages))
    assert (run_json(run)["votes"], len(said(run))) == ({"ann": "12", "bob": "12"}, 2)


def test_reasoning_in_a_cell_of_a_table_does_not_vote(runs_of, tmp_path):
    parts = [{"type": "thinking", "thinking": "\\boxed{13}"}, {"type": "text", "text": "No idea."}]
    (run,) = runs_of(saved(tmp_path, "t.jsonl", lines({"agent": "ann", "content": parts, "gold": "12"})))
    assert (said(run), run.answer) == ([("ann", "No idea.")], None)


@pytest.mark.parametrize("order_by", ["round", "time", "id"])
def test_a_tables_rows_give_the_same_runs_in_any_order(runs_of, tmp_path, order_by):
    rows = [
        f"{run},{step},{'ann' if step % 2 else 'bob'},ANSWER: {step}" for run in "xy" for step in range(1, 13)
    ]
    for seed in range(4):
        shuffled = random.Random(seed).sample(rows, len(rows)) if seed else rows[::-1]
        runs = runs_of(saved(tmp_path, f"{seed}.csv", "\n".join([f"run,{order_by},speaker,text", *shuffled])))
        assert sorted(run.name for run in runs) == ["x", "y"]
        for run in runs:
            assert [text for _, text in said(run)] == [f"ANSWER: {step}" for step in range(1, 13)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (
            "source,user,text\nweb,ann,a\napp,bob,b\napp,ann,c",
            "'source' and 'user' could each be the speaker",
        ),
        ("speaker,text,gold\nann,ANSWER: 4,4\nann,ANSWER: 6,6", "give each debate its own name"),
    ],
)
def test_a_table_that_could_mean_two_things_is_refused(bring, tmp_path, table, cause):
    result = bring(saved(tmp_path, "t.csv", table))
    assert cause in result["skipped"][0]["reason"]
    assert not Run.objects.exists()
