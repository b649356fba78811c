"""Works out what a confined command may reach. The launcher then has the kernel enforce it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from platformdirs import user_cache_path

from runs.system.launcher.plan import Access, Mechanism, Plan, access_to
from runs.system.programs import needed_to_run

SYSTEM_PATHS = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix", "/snap", "/sys"),
    *("/etc", "/etc/resolv.conf", "/var/cache/fontconfig"),
)


@dataclass(frozen=True)
class Sandbox:
    """What a command may reach, besides the system's programs, its working folder and a home of its own."""

    spec_folder: Path | None = None
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Out of reach even inside a folder that it may read, unless `readable` or `writable` names them."""
    protected: tuple[Path, ...] = ()
    network: bool = True


def workspaces_folder() -> Path:
    # Outside the data folder, which holds the record and the secret key.
    return Path(
        os.environ.get("SWARMBOARD_WORKSPACES") or user_cache_path("swarmboard-workspaces")
    ).absolute()


def plan_for(sandbox: Sandbox, mechanism: Mechanism, line: str, cwd: Path, scratch: Path) -> Plan:
    data_folder = Path(settings.DATA_DIR)
    hidden = _with_access("hide", [data_folder, workspaces_folder(), *_private_settings(), *sandbox.hidden])
    writable = [cwd, *sandbox.writable]

    usual = [*map(Path, SYSTEM_PATHS), *needed_to_run(line, cwd, writable)]
    usual = [path for path in _outside(writable, usual) if not _is_in(path, hidden)]
    if sandbox.spec_folder and not _is_in(sandbox.spec_folder, [str(data_folder)]):
        usual += _outside(writable, [sandbox.spec_folder])
    asked = _with_access("read", sandbox.readable) | _with_access("write", sandbox.writable)
    # Inside a writable folder, a member could have swapped the path for a link to anywhere.
    trusted = _with_access("read", _outside(writable, [*sandbox.readable, *sandbox.writable]))
    asked = {
        path: access
        for path, access in asked.items()
        if (path in trusted or path in hidden) and not Path(path).is_relative_to(data_folder)
    }
    own = _with_access("write", [cwd, scratch / "home", scratch / "tmp"])

    granted = _with_access("read", usual) | asked | own
    paths = _without_repeats(_with_access("read", usual) | hidden | asked | own)
    names = map(str, (*usual, *sandbox.readable, *writable))
    return {
        "mechanism": mechanism,
        "paths": paths,
        "protected": list(_with_access("read", sandbox.protected)),
        "aliases": {
            name: real for name in names if (real := os.path.realpath(name)) != name and real in granted
        },
        "network": sandbox.network,
    }


def link_into_home(sandbox: Sandbox, home: Path) -> None:
    """Puts the listed paths that lie in the user's home at the same place in the command's own.

    So an agent that is given ~/.claude finds its settings where it looks for them.
    """
    users_home = Path(os.path.expanduser("~"))  # noqa: PTH111 (never raises)
    listed = {*sandbox.readable, *sandbox.writable} - {users_home}
    for path in _outside(listed, listed):
        if path.is_relative_to(users_home) and path.exists():
            link = home / path.relative_to(users_home)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def _private_settings() -> list[Path]:
    """What in /etc is closed to other users, such as password hashes and keys. Root would own it."""
    entries = [*Path("/etc").glob("*"), *Path("/etc/ssh").glob("*_key"), Path("/etc/ssl/private")]
    return [path for path in entries if os.access(path, os.R_OK) and not path.stat().st_mode & 0o004]


def _with_access(access: Access, paths: Iterable[Path]) -> dict[str, Access]:
    return {os.path.realpath(path): access for path in paths if os.path.exists(path)}  # noqa: PTH110


def _outside(folders: Iterable[Path], paths: Iterable[Path]) -> list[Path]:
    """The paths that are not strictly inside one of the folders."""
    prefixes = tuple(f"{folder}/" for folder in folders)
    return [path for path in dict.fromkeys(paths) if not str(path).startswith(prefixes)]


def _is_in(path: Path, folders: Iterable[str]) -> bool:
    return f"{os.path.realpath(path)}/".startswith(tuple(f"{folder}/" for folder in folders))


def _without_repeats(paths: dict[str, Access]) -> dict[str, Access]:
    """Leaves out each path whose folder already gives it as much."""
    needed: dict[str, Access] = {}
    for path, access in sorted(paths.items()):
        inherited = access_to(path, needed)
        if access != inherited and (access, inherited) != ("read", "write"):
            needed[path] = access
    return needed
