"""The hidden grader: a command that judges a run once it has closed, and no member is left to see it."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from boards import entry_types
from boards.reading import all_posts
from boards.writer import write
from runs.engine.work import Interruption
from runs.engine.workspace import workspace_of
from runs.experiments.frozen_files import is_missing
from runs.experiments.models import Cell, Experiment
from runs.kit.run_json import run_json
from runs.members.command import CANNOT_START
from runs.members.confining import sandbox_for
from runs.models import Run
from runs.spec.server_config import Command, load_operator
from runs.spec.until import parse_duration
from runs.system.processes import Finished, run_command
from runs.system.sandbox import Sandbox

MOST_OUTPUT_BYTES = 4000


class GraderError(Interruption):
    """The grader could not be run at all, so it says nothing of the run."""


def record_grade(cell: Cell, finished: Finished) -> None:
    """The grade joins the run's chain, after its close. The first one stands."""
    with write(cell.run_id or "") as board:
        if cell.grade_entry() is None:
            entry_types.GRADE.write(
                board, read_grade(finished), {"output": finished.stdout + finished.stderr}
            )


def grader_for(experiment: Experiment, cell: Cell, run: Run) -> Callable[[], Awaitable[Finished]]:
    """Reads what the grader is told, and returns the job that runs it, which needs no database."""
    return partial(_run_grader, experiment, run, _brief(experiment, cell, run))


async def _run_grader(experiment: Experiment, run: Run, brief: dict[str, Any]) -> Finished:
    design = experiment.design
    grader = load_operator().check_for(design.grader or "", run.spec.check, trusted=experiment.trusted)
    task, workspace = brief["task"], workspace_of(run.id, run.spec)
    given = {
        "SPEC_DIR": experiment.folder,
        "TASK": task["id"],
        "GOLD": task["gold"],
        "ANSWER": brief["answer"],
    }
    try:
        finished = await run_command(
            grader.command,
            sandbox=_sandbox(experiment, run, grader),
            stdin=json.dumps(brief),
            cwd=workspace if workspace.is_dir() else None,
            env={f"SWARMBOARD_{name}": value for name, value in given.items() if value},
            pass_env=grader.pass_env,
            timeout=parse_duration(design.grader_timeout),
            max_output=MOST_OUTPUT_BYTES,
        )
    except OSError as error:
        raise GraderError(f"The grader could not be started: {error}") from error
    # The same exit status comes from a sound grader that calls a program which the members never wrote.
    if finished.code in CANNOT_START and is_missing(grader.command, Path(experiment.folder)):
        raise GraderError(f"The grader could not be started: {finished.stderr.strip()}")
    return finished


def _sandbox(experiment: Experiment, run: Run, grader: Command) -> Sandbox | None:
    """It runs the members' code, so it gets what they got, and its own files."""
    sandbox = sandbox_for(grader, run.spec)
    if sandbox is None or not experiment.folder:
        return sandbox
    folder = Path(experiment.folder)
    own = (folder / name for name in experiment.design.graders_files(folder))
    return replace(sandbox, spec_folder=folder, readable=(*sandbox.readable, *own))


def _brief(experiment: Experiment, cell: Cell, run: Run) -> dict[str, Any]:
    """The grader is not told the arm, nor the run's name, which holds it."""
    shown = run_json(run)
    return {
        "task": {"gold": None, **experiment.design.tasks[cell.task]},
        **{name: shown[name] for name in ("answer", "votes", "end_reason")},
        "posts": [post.as_json() for post in all_posts(run.id)],
    }


def read_grade(finished: Finished) -> entry_types.Grade:
    """Exit 0 passes. A last line of `0.75` or `{"score": 0.75}` gives a score; without one it is 1 or 0."""
    passed, printed = finished.code == 0, _printed_score(finished.stdout)
    problem = "It ran out of time." if finished.timed_out else ""
    if finished.code in CANNOT_START:
        problem = "It could not start a program that it calls."
    if printed is not None and not 0 <= printed <= 1:
        problem, printed = f"Its score, {printed:g}, is not between 0 and 1.", None
    grade: entry_types.Grade = {
        "passed": passed,
        "score": float(passed) if printed is None or finished.timed_out else printed,
        "exit_code": finished.code,
        "problem": problem,
    }
    return grade if finished.confined else grade | {"sandbox": False}


def _printed_score(stdout: str) -> float | None:
    with suppress(ValueError, RecursionError):
        value = json.loads(stdout.rstrip().rpartition("\n")[2], parse_int=float)
        value = value.get("score") if isinstance(value, dict) else value
        return value if isinstance(value, float) else None
    return None
