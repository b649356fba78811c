"""The Python API in a real Jupyter kernel, whose cells run inside an event loop."""

import nbformat
import pytest
from nbclient import NotebookClient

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
