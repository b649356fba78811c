"""Turns in a replay: a member is called only if the record has no answer."""

from collections.abc import Callable

from runs.engine.turns import Turns
from runs.members.base import Member
from runs.members.build import Unusable
from runs.modes.meeting.turns import MeetingTurns
from runs.record.transcript import Call
from runs.replay.trust import untrusted_in


class ReplayTurns(Turns):
    needs_call: Callable[[Call], bool]

    def queue(self, call: Call) -> None:
        if self.needs_call(call):
            super().queue(call)

    def build(self, name: str) -> Member:
        """Planning lets through any seat that it expects never to call. This holds it to that."""
        if not self.run.trusted and (problems := untrusted_in(self.spec, self.seats[name])):
            return Unusable(str(problems[0]))
        return super().build(name)


class MeetingReplayTurns(ReplayTurns, MeetingTurns):
    pass
