"""A finished run's record, arranged for replaying. Withheld texts are masked in all of it."""

from collections import defaultdict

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
        self.closed = next(record for record in reversed(whole) if record.type == "closed")
        self.calls = {place_of(call): call for call in self.transcript.calls.values()}
        self.places = places(self.transcript.posts)

    def cut_short_in(self, round: int) -> bool:
        return round == self.rounds and self.closed.data["end_reason"] not in WHOLE_ENDINGS

    def _add(self, record: Record) -> None:
        self.transcript.apply(record)
        steps, data = self.steps[self.rounds], record.data
        if record.type == "post":
            self.posts[record.seq] = record
        match record.type:
            case "round_started":
                self.rounds = data["round"]
            case "key":
                self.keys[record.seq + 1] = record
            case "committed":
                steps[data["turn"]] = steps.pop(data["turn"])
            case "post" | "refusal" | "tool_result" | "edited" if "turn" in data:
                self.effects[data["turn"]].append(record)
            case "notice" | "held" if reply := self._reply_acted_on(record.member):
                self.effects[reply.seq].append(record)
            case "turn" | "held" | "post" if record.member != RUNNER:
                steps[record.seq] = record
            case "delivery" | "carried_over" if "posts" in data:
                steps[record.seq] = record

    def _reply_acted_on(self, member: str) -> Record | None:
        conversation = self.transcript.conversations[member]
        last = conversation.calls[-1] if conversation.calls and not conversation.pending else None
        return last.finished if last and last.started.data["round"] == self.rounds else None
