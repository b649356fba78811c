"""Runs a command line for a member, a verifier or a grader, and leaves nothing of it behind."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import psutil

from runs.system.redaction import secrets_in_environment, without_secrets

INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
MAX_OUTPUT_BYTES = 64_000
DRAIN_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Finished:
    code: int | None
    """The exit status, negative after a signal. None if the command was stopped at a limit."""
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool
    """Whether the middle of stdout was left out. The text says so too."""


async def run_command(
    line: str,
    *,
    stdin: str = "",
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_env: Collection[str] = (),
    timeout: float | None = None,
    max_output: int = MAX_OUTPUT_BYTES,
    merge_stderr: bool = False,
    stop_when_full: bool = False,
) -> Finished:
    """Run `line` with `sh -c`, and take secrets out of what it prints. Raises OSError if it cannot start."""
    inherited = {name: os.environ[name] for name in (*INHERITED, *pass_env) if name in os.environ}
    transport, child = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Child(max_output, stop_when_full),
        *("/bin/sh", "-c", line),
        stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
        cwd=cwd,
        env={**inherited, **(env or {})},
        start_new_session=True,
    )
    try:
        with _killed_afterwards(transport):
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            if not pipe.is_closing():
                pipe.write(stdin.encode(errors="replace"))
                pipe.close()
            timed_out = not await _happens(child.over, timeout)
            code = transport.get_returncode()
    finally:
        try:
            await _happens(child.drained, DRAIN_SECONDS)
        finally:
            transport.close()
    # The server's own too, which a program may come across in a file such as .env.
    secrets = [*secrets_in_environment(), *(os.environ.get(name, "") for name in pass_env)]
    secrets += [value for name, value in (env or {}).items() if name.endswith("TOKEN")]
    stdout, stderr = (without_secrets(stream.text(), secrets) for stream in (child.stdout, child.stderr))
    return Finished(code, stdout, stderr, timed_out, child.stdout.left_out > 0)


async def _happens(event: asyncio.Event, within: float | None) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), within)
    return event.is_set()


@contextmanager
def _killed_afterwards(transport: asyncio.SubprocessTransport) -> Iterator[None]:
    group = transport.get_pid()
    guard = None
    try:
        # The guard's input ends when this process dies, even by SIGKILL, and then it kills the group.
        guard = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group} 2>/dev/null"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={},
            start_new_session=True,
        )
        yield
    finally:
        if transport.get_returncode() is None:
            _kill_descendants(group)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
        if guard:
            guard.kill()
            guard.communicate()


def _kill_descendants(pid: int) -> None:
    """Coding agents start their tools in groups of their own, which a signal to the group misses."""
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()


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
        self.over, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self.stdout if fd == 1 else self.stderr).add(data)
        if self.stop_when_full and self.stdout.left_out:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()
