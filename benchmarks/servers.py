"""Starts a server, times it to its first healthy answer, weighs it, and ends it."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

import psutil

from benchmarks.load import Client

_START_SECONDS = 300


class ServerProcess:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], port: int, health: str, cwd: str):
        self.port = port
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        started = time.perf_counter()
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdout=self._log, stderr=self._log, process_group=0
        )
        while not self._answers(health):
            if self.process.poll() is not None or time.perf_counter() - started > _START_SECONDS:
                self.stop()
                self._log.seek(0)
                raise RuntimeError(f"{command} did not start:\n{self._log.read()}")
            time.sleep(0.01)
        self.ready_seconds = time.perf_counter() - started

    def memory_mb(self) -> float:
        """The resident memory of the server and all its children."""
        return sum(process.memory_info().rss for process in self._family()) / 1e6

    def cpu_seconds(self) -> float:
        """What the server and all its children have used so far."""
        return sum(sum(process.cpu_times()[:2]) for process in self._family())

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in self._family():
                with suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _family(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def _answers(self, health: str) -> bool:
        try:
            Client(self.port).send("GET", health)
        except (OSError, RuntimeError):
            return False
        return True
