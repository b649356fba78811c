"""Runs real commands under each way of confining them."""

import os
import shutil
from functools import cache

import psutil
import pytest

from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.members import confining
from runs.spec.files import load_spec
from runs.system import processes

works_here = cache(processes._works)


def use_mechanism(monkeypatch, mechanism):
    """None stands for a system that has neither."""
    if mechanism and not works_here(mechanism):
        pytest.skip(f"This system does not allow {mechanism}")
    for module in (processes, confining):
        monkeypatch.setattr(module, "confinement", lambda: mechanism)


def run_file(path, text, project):
    path.write_text(text)
    run = create_run(load_spec(path), project, trusted=True)
    assert drive(run)
    run.refresh_from_db()
    return run


def system_python():
    """One that any user can run. Ours may lie in root's home."""
    return shutil.which("python3", path=os.defpath)


def sleepers(mark):
    """The processes with this argument. The id that a command sees for its child is not ours."""
    return [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())]
