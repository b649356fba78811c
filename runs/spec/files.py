"""Reading a spec from a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runs.spec.errors import Problem, SpecError
from runs.spec.members import kind_of
from runs.spec.modes import mode_named
from runs.spec.run import RunSpec, parse_spec
from runs.spec.toml_text import parse_toml, read_text


def read_toml(path: str | Path) -> dict[str, Any]:
    return parse_toml(read_text(path), str(path))


def resolve_paths(data: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The run's fields with their paths made absolute, so that a worker anywhere reads them alike."""
    resolved = dict(data)
    for field in ("workspace", "folder"):
        if isinstance(path := data.get(field), str) and path.strip() and "\0" not in path:
            resolved[field] = str((folder / os.path.expanduser(path)).resolve())  # noqa: PTH111 (never raises)
    if _runs_programs(data):
        resolved.setdefault("folder", str(folder.resolve()))
    return resolved


def _runs_programs(data: Mapping[str, Any]) -> bool:
    members = data.get("members")
    tables = [each for each in members if isinstance(each, dict)] if isinstance(members, list) else []
    has_checks = mode_named(str(data.get("mode"))).has_policies
    return has_checks or any(kind_of(table).runs_program for table in tables)


def load_spec(path: str | Path, overrides: Mapping[str, Any] | None = None) -> RunSpec:
    """The spec in a file. An override replaces the file's field, unless it is None (a flag not given)."""
    given = {field: value for field, value in (overrides or {}).items() if value is not None}
    data = {"name": Path(path).stem, **read_toml(path), **given}
    if given.get("initiation_policy") == "all" and "policy_seed" not in given:
        data.pop("policy_seed", None)
    spec = spec_in_folder(data, Path(path).parent, str(path))
    if spec.folder and spec.declared.gives_turns and ".toml" not in Path(path).name:
        # Files that are named as TOML are found beside the spec, when a command starts.
        spec = spec.model_copy(update={"hidden": (*(spec.hidden or ()), str(Path(path).resolve()))})
    return spec


def spec_in_folder(data: Mapping[str, Any], folder: Path, source: str | None = None) -> RunSpec:
    """A spec that was written on this machine, whose paths start at `folder`."""
    spec = parse_spec(resolve_paths(data, folder), source=source)
    if spec.workspace and not Path(spec.workspace).is_dir():
        problem = Problem("workspace", f"{spec.workspace} is not a folder; create it or correct the path")
        raise SpecError([problem], source)
    return spec
