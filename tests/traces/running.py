"""Runs a program of `programs/` as its owner would, with only the variables that a project's page gives."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from runs.models import Run
from runs.traces.models import Parcel
from tests.support.model_server import ModelServer
from tests.support.processes import eventually
from tests.support.spans import said_in
from tests.traces import stand_in

PROGRAMS = Path(__file__).with_name("programs")
OURS = [str(Path(sys.executable).with_name("opentelemetry-instrument")), sys.executable]


def run_program(name, variables, launcher=OURS, answer=stand_in.answer):
    """Returns what the framework itself reported: who said what, and the tokens."""
    with ModelServer(answer) as model, TemporaryDirectory() as folder:
        env = {**os.environ, **variables, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        command = [*launcher, PROGRAMS / name]
        finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "Failed to export" not in finished.stderr
    result = json.loads(finished.stdout.splitlines()[-1])
    return [tuple(pair) for pair in result["said"]], tuple(result["tokens"])


def observed():
    """The same, as Swarmboard has it once nothing is waiting."""
    eventually(lambda: not Parcel.objects.exists())
    run = Run.objects.get()
    return said_in(run), (run.input_tokens, run.output_tokens)
