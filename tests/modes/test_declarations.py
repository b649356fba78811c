"""Modes and kinds are declared once, and the contributor's guide is all that it takes to add one."""

import json
import re
import subprocess
import sys

import pytest

from runs.engine.driver import Driver
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.spec.modes import MODES, TURN_FIELDS, Mode, startable_modes
from runs.spec.run import parse_spec
from tests.support.processes import ROOT, environment

PROGRAM = """
import json, swarmboard
swarmboard.setup()
import parrot, solo
from boards.models import Project
from boards.reading import all_posts
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.record.verification import verify_run
from runs.spec.run import SpecError, parse_spec

members = [{"name": name, "kind": "parrot", "word": name * 2} for name in "ab"]
spec, project = parse_spec({"mode": "solo", "goal": "Talk.", "members": members}), Project.objects.get()
run = create_run(spec, project, trusted=True)
drive(run)
try:
    refusal = create_run(spec, project) and None
except SpecError as error:
    refusal = str(error)
print(json.dumps([run.end_reason, [post.text for post in all_posts(run.id)], verify_run(run).ok, refusal]))
"""


def test_the_guides_mode_and_kind_run_and_the_kind_is_refused_from_the_web(
    transactional_db, project, tmp_path
):
    guide = (ROOT / "docs/contributing.md").read_text()
    for module, heading in (("parrot", "Add a member kind"), ("solo", "Add a run mode")):
        example = re.search(rf"## {heading}.*?```python\n(.*?)```", guide, re.S)[1]
        (tmp_path / f"{module}.py").write_text(example)
    paths = f"{tmp_path}:{ROOT}"

    finished = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment(PYTHONPATH=paths), text=True, capture_output=True
    )

    assert finished.returncode == 0, finished.stderr
    end_reason, texts, verified, refusal = json.loads(finished.stdout)
    assert (end_reason, texts, verified) == ("rounds", ["aa 1", "bb 1", "aa 2"], True)
    assert "a parrot member can only be given in a spec that is run from the command line" in refusal


def run_to_its_end(mode, project):
    members = [{"name": name, "kind": "script", "replies": ["Hello."]} for name in "ab"]
    fields = {"goal": "Talk.", "members": members} if MODES[mode].gives_turns else {"until": ["idle 50ms"]}
    run = create_run(parse_spec({"mode": mode, **fields}), project)
    assert drive(run)
    return run


@pytest.mark.parametrize("mode", startable_modes())
def test_every_registered_mode_ends(mode, project):
    assert run_to_its_end(mode, project).end_reason in ("rounds", "stalled", "idle")


class Idle(Driver):
    def conclude(self, board):
        pass

    def advance(self, board):
        pass


class Endless(Idle):
    def advance(self, board):
        if not self.jobs:
            self.turns.begin(board, "a")


@pytest.mark.parametrize(("driver", "end_reason"), [("Idle", "stalled"), ("Endless", "error")])
def test_a_driver_that_never_concludes_is_ended_all_the_same(driver, end_reason, project, monkeypatch):
    monkeypatch.setitem(MODES, "toy", Mode(name="toy", driver=f"{__name__}.{driver}", fields=TURN_FIELDS))
    assert run_to_its_end("toy", project).end_reason == end_reason
