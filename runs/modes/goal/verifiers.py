"""Verifiers decide whether a goal has been met. This is the one that runs a command."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import orjson

from boards.posts import Posted
from runs.members.base import SetupError
from runs.spec.server_config import Command
from runs.system.processes import run_command
from runs.system.sandbox import Sandbox


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    output: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    """Free text for the record, besides the output."""


class Verifier(Protocol):
    def described(self, posts: Sequence[Posted]) -> dict[str, Any]:
        """What the record says of a check as it begins."""

    async def verify(self, posts: Sequence[Posted]) -> Verdict:
        """May be cancelled at any moment, and must then leave nothing running."""


@dataclass(frozen=True)
class CommandVerifier:
    check: Command
    workspace: Path
    seconds: float
    sandbox: Sandbox | None
    protected: Callable[[], tuple[Path, ...]]
    environment: Mapping[str, str] = field(default_factory=dict)

    def described(self, posts: Sequence[Posted]) -> dict[str, Any]:
        return {"verifier": "command"}

    async def verify(self, posts: Sequence[Posted]) -> Verdict:
        """The posts go to its standard input as JSON Lines, for goals that are delivered on the board."""
        protected = await asyncio.to_thread(self.protected)
        try:
            finished = await run_command(
                self.check.command,
                sandbox=self.sandbox and replace(self.sandbox, protected=protected),
                stdin="".join(f"{orjson.dumps(post.as_json()).decode()}\n" for post in posts),
                cwd=self.workspace,
                env=self.environment,
                pass_env=self.check.pass_env,
                timeout=self.seconds,
                merge_stderr=True,
            )
        except OSError as error:
            raise SetupError(f"The verifier could not be started: {error}") from error
        facts = {"exit_code": finished.code, "timed_out": finished.timed_out, "truncated": finished.truncated}
        facts |= {} if finished.confined else {"sandbox": False}
        return Verdict(finished.code == 0 and not finished.timed_out, finished.stdout, facts)
