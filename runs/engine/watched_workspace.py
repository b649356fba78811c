"""Records what each turn changes in a run's workspace, and knows which of its files are protected."""

import asyncio
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from weakref import WeakValueDictionary

from django.conf import settings

from boards import entry_types
from boards.chain import Record
from boards.writer import Writer
from runs.engine.protection import Protection, looks_like_a_test, named_by_check
from runs.engine.workspace import has_workspace, needs_workspace, workspace_of
from runs.members.base import Member, Reply, Turn
from runs.members.confining import private_files
from runs.models import Run
from runs.spec.server_config import load_operator
from runs.system.redaction import secrets_in_environment, without_secrets
from runs.system.sandbox import workspaces_folder
from runs.system.snapshots import Snapshot, changed_paths, describe, take_snapshot

_watched: WeakValueDictionary[str, "WatchedWorkspace"] = WeakValueDictionary()
"""By run, for as long as a driver in this process holds it. Whoever closes the run finds it here."""


def watched_workspace(run: Run) -> "WatchedWorkspace | None":
    """None for a run in which no program works in a workspace. The first call may read many files."""
    if run.closed or not (has_workspace(run.spec) and needs_workspace(run.spec)):
        return None
    if (watched := _watched.get(run.id)) is None:
        watched = _watched[run.id] = WatchedWorkspace(run)
    return watched


def record_unfinished_changes(run: Run, board: Writer) -> None:
    """Records what the turns that the run's close cuts short have changed so far."""
    if watched := _watched.get(run.id):
        for name, visit in list(watched.visits.items()):
            if not visit.recorded:
                watched.record_changes(board, name)


@dataclass
class _Visit:
    """A member's latest turn."""

    before: Snapshot | None = None
    secrets: list[str] = field(default_factory=list)
    beside: set[str] = field(default_factory=set)
    """Who else was at work meanwhile."""
    after: Snapshot | None = None
    recorded: bool = False


class WatchedWorkspace:
    def __init__(self, run: Run) -> None:
        spec = run.spec
        self.folder = workspace_of(run.id, spec)
        self.hidden = [
            *map(Path.resolve, [Path(settings.DATA_DIR), workspaces_folder(), *private_files(spec)])
        ]
        self.visits: dict[str, _Visit] = {}
        self._at_work: set[str] = set()
        self._latest = Snapshot({})
        operator = load_operator()
        self._passed = [name for command in operator.commands.values() for name in command.pass_env]
        self._passed += [name for member in spec.members for name in getattr(member, "pass_env", ())]

        check = spec.conditions.check and operator.check_for(spec.conditions.check).command
        named = named_by_check(check or "", self.folder, spec)
        self.protection = Protection(self.folder, tuple(named), spec.protect or ())
        self.at_start: entry_types.Workspace | None = None
        """What a verifier compares the workspace with."""
        if spec.has_verifier:
            protected, tests = self.protection.fingerprint().contents, self.protection.tests_digest()
            self.at_start = {"named": named, "protected": protected, "tests": tests}

    def recall_start(self, record: Record) -> None:
        """A driver that carries a run on must compare with the record, and not with what it found."""
        self.at_start = entry_types.WORKSPACE.data(record).copy()
        self.protection = replace(self.protection, named=tuple(record.data["named"]))

    def record_start(self, board: Writer) -> None:
        if self.at_start:
            entry_types.WORKSPACE.write(board, self.at_start)

    @contextmanager
    def at_work(self, name: str) -> Iterator[None]:
        """Notes who works at the same time as whom, since their changes cannot be told apart."""
        for other in self._at_work:
            for one, beside in ((name, other), (other, name)):
                if visit := self.visits.get(one):
                    visit.beside |= {beside}
        self._at_work.add(name)
        try:
            yield
        finally:
            self._at_work.discard(name)

    async def take_turn(self, member: Member, turn: Turn) -> Reply:
        visit = self.visits[turn.member] = _Visit(secrets=[turn.environment().get("SWARMBOARD_TOKEN", "")])
        with self.at_work(turn.member):
            visit.before = await asyncio.to_thread(self._snapshot)
            protected = await asyncio.to_thread(self.protection.paths)
            try:
                return await member.reply(replace(turn, protected=protected))
            finally:
                visit.after = await asyncio.to_thread(self._snapshot)

    def record_changes(self, board: Writer, name: str) -> None:
        visit = self.visits.get(name)
        if visit is None or visit.before is None:
            return
        visit.recorded = True
        before, after = visit.before, visit.after or self._snapshot()
        paths = changed_paths(before, after)
        if not paths and after.whole:
            return
        secrets = [*visit.secrets, *secrets_in_environment(), *(os.environ.get(v, "") for v in self._passed)]
        # Tests first, so that no limit leaves them out.
        paths.sort(key=lambda path: not looks_like_a_test(path))
        changes = [
            asdict(replace(change, diff=without_secrets(change.diff, secrets)))
            for change in describe(paths, before, after)
        ]
        facts: entry_types.Changes = {
            "member": name,
            "files": len(paths),
            "tests": sum(map(looks_like_a_test, paths)),
            "beside": [{"member": other} for other in sorted(visit.beside)],
            "cut_short": visit.after is None,
            "whole": before.whole and after.whole,
        }
        entry_types.CHANGES.write(board, facts, {"changes": json.dumps(changes, ensure_ascii=False)})

    def _snapshot(self) -> Snapshot:
        snapshot = self._latest = take_snapshot(self.folder, self.hidden, self._latest)
        return snapshot


@dataclass(frozen=True)
class WatchedMember:
    member: Member
    workspace: WatchedWorkspace

    async def reply(self, turn: Turn) -> Reply:
        return await self.workspace.take_turn(self.member, turn)
