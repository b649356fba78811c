"""Where a board stands: a fold over its entries, and so never out of step with the record."""

import hashlib
import sys
from collections import Counter

from boards import entry_types
from boards.agreement import agreed
from boards.causes import spoils
from boards.chain import GENESIS, Record
from boards.decisions import Preferences, decide
from boards.masking import StandIns, Withheld
from boards.posts import Head, is_member
from boards.rules import Rules
from boards.seating import Seating
from boards.spans import merged
from boards.usage import Usage
from boards.visibility import Visibility


def fingerprint(author: str, kind: str, to: str | None, text: str) -> bytes:
    return hashlib.blake2b(f"{author}\0{kind}\0{to or ''}\0{text}".encode(), digest_size=16).digest()


class BoardState:
    def __init__(self, opened: Record) -> None:
        self.rules = Rules.from_json(opened.data["rules"])
        self.format: int = opened.data["format"]
        self.opened_ms: int = opened.data["unix_ms"]
        self.head = GENESIS
        self.at = 0
        self.started_at: int | None = None
        self.last_post_at = 0
        self.end_reason: str | None = None
        self.members = set(self.rules.roster or ())
        self.dropped: set[str] = set()
        self.visibility = Visibility(self.rules.seating, peers=self.rules.peers)
        self.handed: dict[str, list[list[int]]] = {}
        """For each member, the spans of the board that it has read through."""
        self.posts_by: Counter[str] = Counter()
        self.member_posts = 0
        self.said_before: dict[bytes, int] = {}
        self.votes: dict[str, str] = {}
        """Each member's standing answer, whether or not it is counted."""
        self.preferences: dict[str, Preferences] = {}
        self.confirmed: set[str] = set()
        self.round: int | None = None
        self.floor: set[str] | None = None
        """The only members who may post now. With None, all may."""
        self.floor_given_at = 0
        self.had_floor_in: dict[str, int | None] = {}
        """For each member, the last round in which it was given the floor."""
        self.spoken: set[str] = set()
        """Members that have used this round's one result."""
        self.holders: dict[str, str] = {}
        self.refusals = 0
        self.usage = Usage()
        self.spoiled = False
        """Whether a turn or a verdict was lost to a service."""
        self.withheld = Withheld()
        self.stand_ins = StandIns()
        """Filled in by whoever folds the state for writing, as only the stored entries can tell."""

    @property
    def closed(self) -> bool:
        return self.end_reason is not None

    @property
    def post_count(self) -> int:
        return len(self.visibility.authors)

    @property
    def tokens(self) -> int:
        return self.usage.tokens

    @property
    def seating(self) -> Seating:
        return self.visibility.seating

    @property
    def voters(self) -> set[str]:
        return self.members.difference(self.seating.non_voters)

    @property
    def agreed(self) -> bool:
        """Whether every voter stands by the same answer."""
        return agreed(self.voters, self.votes, self.dropped)

    @property
    def decision(self) -> str | None:
        """The group's answer as things stand, under the board's decision rule."""
        # On a board with no roster, anybody who votes is a voter.
        voters = self.voters | (self.votes.keys() - self.members)
        return decide(self.rules.decide, self.votes, voters, self.preferences)

    def round_for(self, member: str) -> int | None:
        """Returns the round as a member sees it, which begins for it when it is given the floor."""
        return self.round if self.floor is None or self.closed else self.had_floor_in.get(member)

    def keys_of(self, member: str) -> list[str]:
        return [key for key, holder in self.holders.items() if holder == member]

    def apply(self, record: Record) -> None:
        self.head, self.at = Head(record.seq, record.hash), record.at
        data = record.data
        if "usage" in data:
            self.usage.add(data["usage"])
        if "cause" in data and spoils(data["cause"]):
            self.spoiled = True
        match record.type:
            case entry_types.POST:
                self._add_post(record)
            case entry_types.DELIVERY:
                spans = self.handed.get(record.member, [])
                self.handed[record.member] = merged([*spans, [data["after"] + 1, data["cursor"]]])
            case entry_types.REFUSAL:
                self.refusals += 1
            case entry_types.HELD:
                self.spoken.add(record.member)
            case entry_types.KEY if data["action"] == "take":
                self.holders[data["key"]] = record.member
            case entry_types.KEY:
                self.holders.pop(data["key"], None)
            case entry_types.STARTED:
                self.started_at = record.at
            case entry_types.ROUND_STARTED:
                self.round = data["round"]
                self.spoken.clear()
                self._give_floor(None, record.at)
            case entry_types.FLOOR:
                self._give_floor(set(data["speakers"]), record.at)
            case entry_types.RESEATED:
                self.visibility.seating = Seating(**data["seating"])
            case entry_types.MEMBER_JOINED:
                self.members.add(record.member)
            case entry_types.MEMBER_DROPPED:
                self.dropped.add(record.member)
            case entry_types.CLAIMS_CLEARED:
                self.confirmed.clear()
            case entry_types.WITHHELD:
                self.withheld.add(record)
            case entry_types.CLOSED:
                self.end_reason = data["end_reason"]
                self.visibility.horizon = None

    def _give_floor(self, speakers: set[str] | None, at: int) -> None:
        self.floor, self.floor_given_at = speakers, at
        self.had_floor_in |= dict.fromkeys(speakers or (), self.round)
        self.visibility.horizon = self.post_count

    def _add_post(self, record: Record) -> None:
        data, text = record.data, record.texts["text"]
        author = sys.intern(data["member"])
        self.visibility.add(author, data.get("to"), data.get("round"))
        self.last_post_at = record.at
        if not is_member(author):
            return
        self.posts_by[author] += 1
        self.member_posts += 1
        if "vote" in data:
            self.votes[author] = data["vote"]
            self.preferences[author] = Preferences.from_json(data.get("preferences", {}))
        if data.get("declared"):
            return
        self.said_before[fingerprint(author, data["kind"], data.get("to"), text)] = data["number"]
        if data["kind"] == "result":
            self.spoken.add(author)
        if data.get("completion"):
            self.confirmed.add(author)
