"""The Python API in a real Jupyter kernel, whose cells run inside an event loop."""

import json
import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

import swarmboard
from tests.support.model_server import ModelServer
from tests.support.processes import ROOT, environment

ON_A_BOARD = """
from boards.handle import open_board

open_board(["ann"]).post("ann", {"kind": "tell", "text": "Hello"}).ok
"""
INTERRUPTED = """
import os, re, signal, threading

first_call = threading.Lock()

def interrupts(turn):
    if first_call.acquire(blocking=False):
        os.kill(os.getpid(), signal.SIGINT)
    return "VOTE: 1"

tasks = [{"id": n, "goal": "?", "gold": 1} for n in range(40)]
try:
    swarmboard.experiment({"tasks": tasks, "concurrency": 1, "run": {"members": [interrupts]}})
except KeyboardInterrupt as interrupt:
    stopped = swarmboard.load(re.search("resume='(.*)'", str(interrupt))[1])
assert stopped.report["finished"] < 40
swarmboard.experiment(resume=stopped.id, concurrency=8).report["finished"]
"""


@pytest.fixture
def execute(tmp_path):
    def run(notebook, **variables):
        env = environment(SWARMBOARD_DATA=str(tmp_path / "data"), DATABASE_URL="", **variables)
        env |= {"IPYTHONDIR": str(tmp_path / "ipython"), "PYTHONPATH": str(ROOT)}
        client = NotebookClient(
            notebook, timeout=170, startup_timeout=120, resources={"metadata": {"path": tmp_path}}
        )
        return [output for cell in client.execute(env=env).cells for output in cell.get("outputs", ())]

    return run


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", ())]


def test_setup_the_board_and_an_interrupt_work_in_a_kernel(execute):
    cells = ["import swarmboard\nswarmboard.setup()", ON_A_BOARD, INTERRUPTED]
    outputs = execute(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))
    assert shown(outputs, "text/plain") == ["True", "40"]


def test_the_example_notebook_finds_that_debate_helps_a_model_that_needs_it(execute, tmp_path):
    rows = (
        {"question": f"What is {n} plus 1000?", "answer": f"Add them.\n#### {n + 1000:,}"} for n in range(9)
    )
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def right_on_second_thoughts(call):
        asked = int(re.search(r"What is (\d+)", json.dumps(call.messages))[1])
        answer = asked + 1000 if any(each["role"] == "assistant" for each in call.messages) else asked
        return f"So it is \\boxed{{{answer}}}.\nVOTE: {answer}"

    with ModelServer(right_on_second_thoughts) as server:
        notebook = nbformat.read(ROOT / "examples" / "debate-or-vote.ipynb", as_version=4)
        outputs = execute(notebook, MODEL="small", MODEL_URL=server.url, SAMPLE="6")
    assert "Accuracy: 100 points higher with debate than with vote." in shown(outputs, "text/html")[0]
    assert "Accuracy against tokens" in shown(outputs, "image/svg+xml")[0]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "12 of 12 runs" in printed
    assert r"\begin{tabular}" in printed


def test_the_example_spec_gives_both_arms_as_many_turns_on_gsm8k(db, tmp_path):
    public = ROOT.parent / "shared" / "data" / "tasks" / "gsm8k_first_200.jsonl"
    if not public.exists():
        pytest.skip("GSM8K is not here")
    shutil.copy(public, tmp_path / "test.jsonl")
    plan = swarmboard.experiment(
        shutil.copy(ROOT / "examples" / "debate-or-vote.toml", tmp_path), dry_run=True
    )
    assert [(arm["name"], arm["runs"], arm["turns"]) for arm in plan["arms"]] == [
        ("vote", 50, 450),
        ("debate", 50, 450),
    ]
