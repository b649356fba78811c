"""Decides which calls of a replay the source's record can answer."""

from collections import Counter
from operator import attrgetter

from runs.record.transcript import Call, Transcript
from runs.replay.source import Source, place_of
from runs.replay.terms import Terms
from runs.spec.members import PLACE_FIELDS

_AS_READ = attrgetter("author", "kind", "text", "to", "re_number", "cites", "vote")


class Reuse:
    def __init__(self, source: Source, terms: Terms, transcript: Transcript) -> None:
        self.source, self.terms, self.transcript = source, terms, transcript
        self._changed = {swap.member for swap in terms.swaps if swap.field not in PLACE_FIELDS}
        """The members that may reply differently to the same input."""
        self._decided: dict[int, Call | None] = {}
        self._calls_in_step: Counter[str] = Counter()
        """For each member, how many of its first calls are known to be alike in both runs."""

    def recorded(self, call: Call) -> Call | None:
        """The source's finished call that stands for this one."""
        if call.started.seq not in self._decided:
            old = self.source.calls.get(place_of(call))
            self._decided[call.started.seq] = old if old and self._stands_for(old, call) else None
        return self._decided[call.started.seq]

    def is_kept(self, old: Call) -> bool:
        """Whether the source's call stands as it is, whatever its input would be now."""
        return self.terms.keeps_turn(old.started.data["round"], old.started.data["cursor"])

    def _stands_for(self, old: Call, new: Call) -> bool:
        member, round, _ = place_of(new)
        if old.finished is None or self.is_kept(old):
            return old.finished is not None
        if self.terms.fresh or member in self._changed:
            return False
        # What stopped the source may have been put right since, and a withheld reply may have gone unposted.
        if self.source.cut_short_in(round) and (old.finished.data.get("failed") or old.finished.withheld):
            return False
        return old.system == new.system and self._same_past(member, old) and _same_request(old, new)

    def _same_past(self, member: str, old: Call) -> bool:
        new_calls = self.transcript.conversations[member].calls
        old_calls = self.source.transcript.conversations[member].calls
        if sum(call.started.seq < old.started.seq for call in old_calls) != len(new_calls):
            return False
        for index in range(self._calls_in_step[member], len(new_calls)):
            before, after = old_calls[index], new_calls[index]
            if not _same_request(before, after) or before.response() != after.response():
                return False
            self._calls_in_step[member] += 1
        return True


def _same_request(old: Call, new: Call) -> bool:
    same_words = old.prompt | {"system": None} == new.prompt | {"system": None}
    return same_words and list(map(_AS_READ, old.posts)) == list(map(_AS_READ, new.posts))
