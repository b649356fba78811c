"""A finished run's record, arranged for replaying. Withheld texts are masked in all of it."""

from collections import defaultdict

from boards import entry_types
from boards.chain import Record
from boards.masking import without_texts
from boards.posts import RUNNER
from boards.reading import records
from runs.meeting.comparison import places
from runs.record.transcript import Call, Transcript
from runs.replay.withheld import Secrets

WHOLE_ENDINGS = ("agreed", "rounds", "done")

type CallPlace = tuple[str, int, int]
"""Member, round and attempt."""


def place_of(call: Call) -> CallPlace:
    return call.started.member, call.started.data["round"], call.started.data["attempt"]


class Source:
    def __init__(self, run_id: str) -> None:
        self.secrets = Secrets(run_id)
        self.transcript = Transcript()
        self.rounds = 0
        self.steps: dict[int, dict[int, Record]] = defaultdict(dict)
        """For each round, in the order that they took effect: replies, and what came from outside a turn."""
        self.effects: dict[int, list[Record]] = defaultdict(list)
        """What each reply led to, by its seq."""
        self.posts: dict[int, Record] = {}
        self.keys: dict[int, Record] = {}
        """The grant or release that a post announces, by the post's seq."""
        whole = list(records(run_id))
        hidden = {seq for record in whole for seq in self.secrets.seqs_in(record)}
        for record in whole:
            self._add(without_texts(record) if record.seq in hidden else record)
        self.closed = next(record for record in reversed(whole) if record.type == entry_types.CLOSED)
        self.calls = {place_of(call): call for call in self.transcript.calls.values()}
        self.places = places(self.transcript.posts)

    def cut_short_in(self, round: int) -> bool:
        return round == self.rounds and self.closed.data["end_reason"] not in WHOLE_ENDINGS

    def _add(self, record: Record) -> None:
        self.transcript.apply(record)
        steps, data = self.steps[self.rounds], record.data
        if record.type == entry_types.POST:
            self.posts[record.seq] = record
        match record.type:
            case entry_types.ROUND_STARTED:
                self.rounds = data["round"]
            case entry_types.KEY:
                self.keys[record.seq + 1] = record
            case entry_types.COMMITTED:
                steps[data["turn"]] = steps.pop(data["turn"])
            case entry_types.POST | entry_types.REFUSAL | entry_types.TOOL_RESULT | entry_types.EDITED if (
                "turn" in data
            ):
                self.effects[data["turn"]].append(record)
            case entry_types.NOTICE | entry_types.HELD if reply := self._reply_acted_on(record.member):
                self.effects[reply.seq].append(record)
            case entry_types.TURN | entry_types.HELD | entry_types.POST if record.member != RUNNER:
                steps[record.seq] = record
            case entry_types.DELIVERY | entry_types.CARRIED_OVER if "posts" in data:
                steps[record.seq] = record

    def _reply_acted_on(self, member: str) -> Record | None:
        conversation = self.transcript.conversations[member]
        last = conversation.calls[-1] if conversation.calls and not conversation.pending else None
        return last.finished if last and last.started.data["round"] == self.rounds else None
