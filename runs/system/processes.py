"""Runs a command line for a member, a verifier or a grader, and leaves nothing of it behind."""

import asyncio
import marshal
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from runs.system.launcher.plan import Mechanism
from runs.system.redaction import secrets_in_environment, without_secrets
from runs.system.sandbox import Sandbox, link_into_home, plan_for, workspaces_folder

if TYPE_CHECKING:
    from runs.system.launcher.supervisor import Orders

INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
MAX_OUTPUT_BYTES = 64_000
DRAIN_SECONDS = 2
CLEAN_UP_SECONDS = 10
MECHANISMS: tuple[Mechanism, ...] = ("namespaces", "landlock")
NO_SANDBOX = (
    "this system cannot confine commands, which takes Linux with user namespaces or Landlock; "
    "give sandbox = false to run them with all of your own rights"
)

_PACKAGES = str(Path(__file__).parents[2])
_LAUNCH = (
    f"import sys; sys.path.append({_PACKAGES!r}); from runs.system.launcher.supervisor import main; main()"
)
LAUNCHER = (sys.executable, "-I", "-S", "-c", _LAUNCH)


class NoSandbox(OSError):
    def __str__(self) -> str:
        return f"{NO_SANDBOX.replace('this', 'This', 1)}."


@dataclass(frozen=True, slots=True)
class Finished:
    code: int | None
    """The exit status, above 128 after a signal. None if the command was stopped at a limit."""
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool
    """Whether the middle of stdout was left out. The text says so too."""
    confined: bool = True


async def run_command(
    line: str,
    *,
    sandbox: Sandbox | None,
    stdin: str = "",
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_env: Collection[str] = (),
    timeout: float | None = None,
    max_output: int = MAX_OUTPUT_BYTES,
    merge_stderr: bool = False,
    stop_when_full: bool = False,
) -> Finished:
    """Run `line` with `sh -c`, and take secrets out of what it prints. Raises OSError if it cannot start.

    With no `cwd` it gets an empty folder, and never ours, which may hold the server's data.
    """
    mechanism = await asyncio.to_thread(confinement) if sandbox else None
    if sandbox and not mechanism:
        raise NoSandbox
    inherited = {name: os.environ[name] for name in (*INHERITED, *pass_env) if name in os.environ}
    orders = _orders(line, cwd, {**inherited, **(env or {})}, sandbox, mechanism)
    loop = asyncio.get_running_loop()
    channel, launchers_end = socket.socketpair()
    with channel:
        channel.setblocking(False)
        with launchers_end:
            transport, child = await loop.subprocess_exec(
                lambda: _Child(max_output, stop_when_full),
                *LAUNCHER,
                str(launchers_end.fileno()),
                pass_fds=[launchers_end.fileno()],
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                env=_launchers_environment(),
                start_new_session=True,
            )
        try:
            await loop.sock_sendall(channel, orders)
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            if not pipe.is_closing():
                pipe.write(stdin.encode(errors="replace"))
                pipe.close()
            timed_out = not await _happens(child.over, timeout)
            code = transport.get_returncode()
            _raise_failure_to_start(channel)
        finally:
            # This tells the launcher to end whatever is left.
            channel.close()
            try:
                await _happens(child.exited, CLEAN_UP_SECONDS)
                await _happens(child.drained, DRAIN_SECONDS)
            finally:
                # Closing would kill a launcher that is still at work.
                if child.exited.is_set():
                    transport.close()
    # The server's own too, which a program may come across in a file such as .env.
    secrets = [*secrets_in_environment(), *(os.environ.get(name, "") for name in pass_env)]
    secrets += [value for name, value in (env or {}).items() if name.endswith("TOKEN")]
    stdout, stderr = (without_secrets(stream.text(), secrets) for stream in (child.stdout, child.stderr))
    return Finished(code, stdout, stderr, timed_out, child.stdout.left_out > 0, confined=bool(sandbox))


@cache
def confinement() -> Mechanism | None:
    """The best mechanism that works on this system, found by trying each on a command that does nothing."""
    candidates = MECHANISMS if sys.platform == "linux" else ()
    return next((mechanism for mechanism in candidates if _works(mechanism)), None)


def _works(mechanism: Mechanism) -> bool:
    channel, launchers_end = socket.socketpair()
    with channel, launchers_end:
        channel.sendall(_orders(":", None, {}, Sandbox(network=False), mechanism))
        descriptor = launchers_end.fileno()
        tried = subprocess.run(
            [*LAUNCHER, str(descriptor)],
            pass_fds=[descriptor],
            env=_launchers_environment(),
            capture_output=True,
        )
    return tried.returncode == 0


def _orders(
    line: str,
    cwd: str | Path | None,
    env: dict[str, str],
    sandbox: Sandbox | None,
    mechanism: Mechanism | None,
) -> bytes:
    """Makes the command's own folders, and returns what the launcher is to be told."""
    workspaces_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".command-", dir=workspaces_folder())).resolve()
    for name in ("home", "tmp", "work"):
        (scratch / name).mkdir()
    folder = Path(cwd).resolve() if cwd else scratch / "work"
    plan = None
    if sandbox and mechanism:
        plan = plan_for(sandbox, mechanism, line, folder, scratch)
        link_into_home(sandbox, scratch / "home")
        env = {**env, "HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp")}
    orders: Orders = {"line": line, "cwd": str(folder), "env": env, "scratch": str(scratch), "plan": plan}
    return marshal.dumps(cast(Any, orders))


def _launchers_environment() -> dict[str, str]:
    """None of our secrets, but what some builds of Python need in order to start."""
    return {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}


def _raise_failure_to_start(channel: socket.socket) -> None:
    with suppress(BlockingIOError):
        if problem := channel.recv(4096):
            raise OSError(problem.decode(errors="replace"))


async def _happens(event: asyncio.Event, within: float | None) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), within)
    return event.is_set()


class _Output:
    """The start and the end of a stream. A test runner's verdict comes last."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept = bytearray()
        self.left_out = 0

    def add(self, data: bytes) -> None:
        self.kept += data
        if (excess := len(self.kept) - self.limit) > 0:
            del self.kept[self.limit // 2 : self.limit // 2 + excess]
            self.left_out += excess

    def text(self) -> str:
        gap = f"\n[{self.left_out:,} bytes left out]\n".encode() if self.left_out else b""
        return (self.kept[: self.limit // 2] + gap + self.kept[self.limit // 2 :]).decode(errors="replace")


class _Child(asyncio.SubprocessProtocol):
    # asyncio's own Process.wait() also waits for the pipes, which a background child can hold for ever.

    def __init__(self, max_output: int, stop_when_full: bool) -> None:
        self.stdout, self.stderr = _Output(max_output), _Output(max_output)
        self.stop_when_full = stop_when_full
        self.over, self.exited, self.drained = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self.stdout if fd == 1 else self.stderr).add(data)
        if self.stop_when_full and self.stdout.left_out:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()
