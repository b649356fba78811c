"""Pays once for a call that several runs would make alike, such as a blind first round in each arm.

Each run records the whole reply with its whole usage, so it reads as if it had been alone. Its `turn` entry
says `shared`, and names in `paid_by` the other run that made the call.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from boards import entry_types
from boards.chain import Record
from runs.members.base import Message, Reply, ServiceError, SetupError, Turn
from runs.members.queuing import Stopwatch, current_stopwatch, queuing, tell_of_outages
from runs.models import Run
from runs.record.transcript import Transcript
from runs.spec.members import ModelChoice
from runs.spec.run import RunSpec

_SETTINGS = {*ModelChoice.model_fields, "name", "tools"}


@dataclass(eq=False, slots=True)
class _Call:
    paid_by: str
    reply: Reply | None = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    """That of the job which made the call."""
    fault: ServiceError | SetupError | None = None
    is_shared: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class CallPool:
    """The calls of the runs that may share them. Runs that must stay independent get different pools."""

    def __init__(self) -> None:
        self.calls: dict[bytes, _Call] = {}

    def take_in(self, run: Run, entries: Iterable[Record]) -> None:
        """Offers the replies in a run's record, for a run that was made earlier or elsewhere."""
        transcript = Transcript()
        for entry in entries:
            if entry.withheld:
                return
            transcript.apply(entry)
        keys = _Keys(run.spec)
        for name, conversation in transcript.conversations.items():
            for call in conversation.calls if keys.covers(name) else ():
                assert call.finished is not None
                place = (call.started.data["turn"], call.started.data["attempt"])
                recorded = _Call(call.finished.data.get("paid_by", run.id), call.as_reply())
                recorded.stopwatch.charged_seconds = call.ms / 1000
                self.calls.setdefault(keys.of(name, place, conversation.messages(call)), recorded)


class SharedCalls:
    """One run's part in a pool."""

    def __init__(self, pool: CallPool, run: Run) -> None:
        self._pool, self._run_id, self._keys = pool, run.id, _Keys(run.spec)
        self.waiting = 0
        """How many of the run's members are waiting for another run's call."""
        self._latest: dict[str, _Call] = {}

    async def ask(self, turn: Turn, make_call: Callable[[Turn], Awaitable[Reply]]) -> Reply:
        self._latest.pop(turn.member, None)
        if not self._keys.covers(turn.member):
            return await make_call(turn)
        key = self._keys.of(turn.member, (turn.number, turn.attempt), turn.messages())
        # If the run that makes the call gives it up, the first of those that waited makes it again.
        while call := self._pool.calls.get(key):
            call.is_shared = True
            if call.reply is None:
                await self._wait_for(call)
            if call.fault:
                raise type(call.fault)(str(call.fault), call.fault.cause)
            if call.reply is not None:
                self._latest[turn.member] = call
                return call.reply
        return await self._pay(key, turn, make_call)

    def facts(self, name: str) -> entry_types.Turn:
        """Returns what the entry of the member's latest reply is to say of sharing."""
        call = self._latest.get(name)
        if call is None or not call.is_shared:
            return {}
        facts: entry_types.Turn = {"shared": True, "ms": round(call.stopwatch.charged_seconds * 1000)}
        return facts if call.paid_by == self._run_id else {**facts, "paid_by": call.paid_by}

    async def _wait_for(self, call: _Call) -> None:
        self.waiting += 1
        tell_of_outages(lambda: call.stopwatch.outage())
        try:
            with queuing():
                await call.ended.wait()
        finally:
            self.waiting -= 1

    async def _pay(self, key: bytes, turn: Turn, make_call: Callable[[Turn], Awaitable[Reply]]) -> Reply:
        call = self._pool.calls[key] = _Call(self._run_id, stopwatch=current_stopwatch() or Stopwatch())
        try:
            call.reply = await make_call(turn)
        except BaseException as error:
            # Otherwise each of those that waited would sit out the same outage, one after another.
            call.fault = error if isinstance(error, ServiceError | SetupError) else None
            del self._pool.calls[key]
            raise
        finally:
            call.ended.set()
        self._latest[turn.member] = call
        return call.reply


class _Keys:
    """Only a model's reply follows from its input alone. A program may also read and write files."""

    def __init__(self, spec: RunSpec) -> None:
        self._settings = {
            member.name: (member.model_dump_json(include=_SETTINGS), spec.turn_timeout)
            for member in spec.members
            if member.declared.calls_model
        }

    def covers(self, name: str) -> bool:
        return name in self._settings

    def of(self, name: str, place: tuple[int, int], messages: list[Message]) -> bytes:
        """`place` is the turn's number and attempt, so that two calls in one run are never taken for one."""
        return hashlib.sha256(ascii((self._settings[name], place, messages)).encode()).digest()
