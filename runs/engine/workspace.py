"""The folder in which a goal run's commands and its verifier work."""

import shutil
import tempfile
from pathlib import Path

from runs.members.base import SetupError
from runs.members.confining import private_files
from runs.spec.run import RunSpec
from runs.system.sandbox import workspaces_folder


def workspace_of(run_id: str, spec: RunSpec) -> Path:
    named = spec.workspace or spec.folder
    return Path(named) if named and not spec.copy_workspace else _private_folder(run_id)


def has_workspace(spec: RunSpec) -> bool:
    return bool(spec.declared.has_policies or spec.workspace or spec.copy_workspace)


def needs_workspace(spec: RunSpec) -> bool:
    return bool(spec.has_program_members or spec.conditions.check or spec.workspace or spec.copy_workspace)


def prepare_workspace(run_id: str, spec: RunSpec, *, resuming: bool) -> None:
    folder = workspace_of(run_id, spec)
    if folder.is_dir() or not needs_workspace(spec):
        return
    # Starting again from a clean copy would silently throw away the members' work.
    if resuming or folder != _private_folder(run_id):
        raise SetupError(f"The workspace {folder} is missing. Every worker must be able to reach it.")
    try:
        _create(folder, spec.workspace, private_files(spec))
    except OSError as error:
        raise SetupError(f"The workspace {folder} could not be made: {error}") from error


def remove_workspace(run_id: str) -> None:
    """Removes the run's own copy, if it has one, and never a folder that a spec names."""
    shutil.rmtree(_private_folder(run_id), ignore_errors=True)


def _private_folder(run_id: str) -> Path:
    return workspaces_folder() / run_id


def _create(folder: Path, template: str | None, private: list[Path]) -> None:
    """Whole or not at all, so that a worker killed in the middle leaves no half copy to be resumed in."""

    def private_among(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name) in private]

    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "workspace"
        if template:
            shutil.copytree(template, draft, symlinks=True, ignore=private_among)
        else:
            draft.mkdir()
        draft.rename(folder)
