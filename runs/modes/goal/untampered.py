"""Lets a verifier's pass count only if the protected files were as at the start, all the time that it ran.

A sandbox keeps commands from changing them. This also holds for Python members, for commands that run
unconfined, and on systems that cannot make one file of a folder read-only.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from boards.posts import RUNNER, Posted
from runs.engine.watched_workspace import WatchedWorkspace
from runs.modes.goal.verifiers import Verdict, Verifier


@dataclass(frozen=True)
class Untampered:
    verifier: Verifier
    workspace: WatchedWorkspace

    def described(self, posts: Sequence[Posted]) -> dict[str, Any]:
        return self.verifier.described(posts)

    async def verify(self, posts: Sequence[Posted]) -> Verdict:
        protection, at_start = self.workspace.protection, self.workspace.at_start
        assert at_start is not None
        before = await asyncio.to_thread(protection.fingerprint)
        if before.contents != at_start["protected"]:
            return Verdict(False, f"Put these back as they were: {protection}", {"tampered": True})
        tests = [await asyncio.to_thread(protection.tests_digest)]
        with self.workspace.at_work(RUNNER):
            verdict = await self.verifier.verify(posts)
        if await asyncio.to_thread(protection.fingerprint) != before:
            output = f"These were written to while the verifier ran: {protection}"
            return replace(verdict, passed=False, output=output, facts={**verdict.facts, "tampered": True})
        tests.append(await asyncio.to_thread(protection.tests_digest))
        if any(digest != at_start["tests"] for digest in tests):
            return replace(verdict, facts={**verdict.facts, "tests_changed": True})
        return verdict
