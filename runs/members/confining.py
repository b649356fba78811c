"""Builds the sandbox of a member, a check or a grader from what the spec and the operator say."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from runs.spec.confinement import absolute
from runs.spec.errors import Problem, SpecError
from runs.spec.files import read_toml
from runs.spec.members import CommandSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Command, load_operator
from runs.system.processes import NO_SANDBOX, confinement
from runs.system.programs import is_script, paths_named_in
from runs.system.sandbox import Sandbox


def sandbox_for(command: Command, spec: RunSpec | None) -> Sandbox | None:
    """None for a command that is to run unconfined."""
    if not command.confined:
        return None
    folder = spec.folder if spec else None
    return Sandbox(
        spec_folder=Path(folder) if folder else None,
        readable=tuple(absolute(path, folder) for path in command.readable or ()),
        writable=tuple(absolute(path, folder) for path in command.writable or ()),
        hidden=(*private_files(spec), *_other_checks_scripts(command, spec)) if spec else (),
        network=command.network is not False,
    )


def private_files(spec: RunSpec) -> list[Path]:
    """The files that members must not see, as they hold gold answers or say how the work is judged."""
    private = [absolute(path, spec.folder) for path in spec.hidden or ()]
    if spec.folder:
        folder = Path(spec.folder)
        private += _specs_and_tasks_in(folder)
        # Its history holds all of these. But members who work on a repository need it.
        if not _works_on(spec, folder):
            private.append(folder / ".git")
    return [path for path in dict.fromkeys(private) if path.exists()]


def _works_on(spec: RunSpec, folder: Path) -> bool:
    """Whether the folder is the run's workspace, or what that is a copy of."""
    if spec.workspace:
        return Path(spec.workspace) == folder
    return spec.declared.has_policies and not spec.copy_workspace


def _specs_and_tasks_in(folder: Path) -> Iterator[Path]:
    """All of them, as a second spec or an editor's backup often has the same answers."""
    for path in filter(Path.is_file, folder.glob("*.toml*")):
        with suppress(SpecError):
            fields = read_toml(path)
            if "members" in fields or {"run", "tasks"} <= fields.keys():
                yield path
                if isinstance(tasks := fields.get("tasks"), str) and "\0" not in tasks:
                    yield absolute(tasks, folder)


def _other_checks_scripts(command: Command, spec: RunSpec) -> set[Path]:
    """Any of the operator's checks may serve as a hidden grader, and its script may well lie under /opt."""
    checks = load_operator().checks
    own = [command, *(check for name, check in checks.items() if name == spec.conditions.check)]
    return _scripts_of(checks.values()) - _scripts_of(own)


def _scripts_of(commands: Iterable[Command]) -> set[Path]:
    return {path for each in commands for path in paths_named_in(each.command, Path("/")) if is_script(path)}


def check_confinable(spec: RunSpec, source: str | None = None, *, grader: str | None = None) -> None:
    """Raises SpecError if this system cannot hold the run's commands as the spec asks."""
    try:
        problems = list(_unconfinable(spec, grader or spec.conditions.check))
    except OSError as error:
        problems = [Problem("", f"Commands cannot be set up: {error}. Check SWARMBOARD_WORKSPACES")]
    if problems:
        raise SpecError(problems, source)


def _unconfinable(spec: RunSpec, check: str | None) -> Iterator[Problem]:
    operator = load_operator()
    commands = {
        f"members[{index}]": operator.command_for(member)
        for index, member in enumerate(spec.members)
        if isinstance(member, CommandSpec)
    }
    if check:
        commands["check"] = operator.check_for(check, spec.check)
    confined = [field for field, command in commands.items() if command.confined]
    if not confined:
        return
    if confinement() is None:
        yield from (Problem(f"{field}.sandbox", NO_SANDBOX) for field in confined)
        return
    folder = Path(spec.workspace or spec.folder or "")
    in_place = (
        folder if folder.is_absolute() and _works_on(spec, folder) and not spec.copy_workspace else None
    )
    if in_place and os.geteuid() == 0 and not _root_may_write_without_privileges(in_place):
        fix = "run as its owner, or add copy_workspace = true"
        yield Problem("workspace", f"is another user's, which confined commands cannot write to; {fix}")
    if confinement() == "landlock":
        yield from _beyond_landlock(spec, in_place)


def _root_may_write_without_privileges(folder: Path) -> bool:
    status = folder.stat()
    return status.st_uid == 0 or bool(status.st_mode & stat.S_IWOTH)


def _beyond_landlock(spec: RunSpec, in_place: Path | None) -> Iterator[Problem]:
    """`in_place` is the workspace, if members work in it and not in a copy."""
    only_landlock = "this system allows no user namespaces, so it cannot"
    if spec.protect and not spec.has_verifier:
        yield Problem("protect", f"{only_landlock} protect files in a run that has no verifier")
    inside = [path.name for path in private_files(spec) if in_place and path.is_relative_to(in_place)]
    if inside:
        fix = "name a workspace that does not hold it, or add copy_workspace = true"
        yield Problem("workspace", f"{only_landlock} hide {inside[0]} inside the workspace; {fix}")
