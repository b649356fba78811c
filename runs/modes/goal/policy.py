"""Where a goal run stands under its policy: a fold over the record, shared by driver, audit and page."""

from collections import deque
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, cast

from boards import entry_types
from boards.chain import Record
from boards.posts import RUNNER, is_member, is_person, post_id
from runs.modes.goal.routing import Router
from runs.modes.goal.starter import choose_starter
from runs.spec.harness import HARNESS_MODES
from runs.spec.run import RunSpec

type Event = entry_types.PolicyEvent


def policy_in_force(spec: RunSpec) -> entry_types.PolicySet:
    harness = spec.harness_mode and HARNESS_MODES[spec.harness_mode]
    profile = {"harness_mode": harness.name, "harness_digest": harness.digest} if harness else {}
    return cast(entry_types.PolicySet, {**asdict(spec.policy), **profile})


class GoalState:
    ENTRY_TYPES = (
        entry_types.POST,
        entry_types.REFUSAL,
        entry_types.POLICY,
        entry_types.TURN_STARTED,
        entry_types.TURN,
        entry_types.MEMBER_DROPPED,
        entry_types.CHECK_STARTED,
        entry_types.CHECK,
        entry_types.CLAIMS_CLEARED,
        entry_types.CLOSED,
    )

    def __init__(self, spec: RunSpec, records: Iterable[Record] = ()) -> None:
        self.roster = spec.roster or ()
        self.needs_all = spec.policy.termination_policy == "all-agents"
        self.required = len(self.roster) if self.needs_all else 1
        self.starter = None if spec.policy_seed is None else choose_starter(self.roster, spec.policy_seed)
        self.initial = frozenset([self.starter] if self.starter else self.roster)
        self.started: dict[str, str] = {}
        """Each member that has been started, and why."""
        self.working: set[str] = set()
        self.dropped: set[str] = set()
        self.confirmed: dict[str, str] = {}
        """Each member whose claim stands, and its post."""
        self.owed: deque[Event] = deque()
        """Policy events that the record calls for and does not hold yet."""
        self.checking: Record | None = None
        self.last_check: Record | None = None
        self.changed_since_check = True
        self._completed_at = 0
        self._said = spec.conditions.said
        self._router = Router(spec.policy.routing, self.roster)
        # Each maps a member to the seq of the last entry that woke it.
        self._woken = dict.fromkeys(self.initial, 0)
        self._woken_by_claims: dict[str, int] = {}
        self._turn_began: dict[str, int] = {}
        if self.starter:
            self._owe("starter_selected", self.starter, policy_seed=spec.policy_seed)
        for record in records:
            self.apply(record)

    @property
    def complete(self) -> bool:
        """Whether the claims that stand are enough to call the verifier, or to close without one."""
        return len(self.confirmed) >= self.required

    @property
    def checking_claims(self) -> bool:
        return self.complete and self.checking is not None and self.checking.seq > self._completed_at

    @property
    def verdict(self) -> bool | None:
        """On the claims that stand. Only a check that began after they were complete can give one."""
        check = self.last_check
        if self.complete and check and check.data["started"] > self._completed_at:
            return bool(check.data["passed"])
        return None

    @property
    def passed_on_schedule(self) -> bool:
        check = self.last_check
        return check is not None and check.data["trigger"] == "schedule" and check.data["passed"]

    def is_woken(self, member: str) -> bool:
        return member not in self.dropped and (member in self._woken or member in self._woken_by_claims)

    def start_event(self, member: str) -> Event:
        reason = "initial" if member in self.initial else "wake"
        return {"event": "agent_started", "member": member, "reason": reason}

    def apply(self, record: Record) -> None:
        data, member = record.data, record.member
        match record.type:
            case entry_types.POST:
                self._post(record)
            case entry_types.REFUSAL if data.get("completion") and data["code"] == "duplicate":
                self._owe("completion_duplicate_ignored", member, earlier=self.confirmed.get(member))
            case entry_types.POLICY:
                self._event(entry_types.POLICY.data(record))
            case entry_types.TURN_STARTED:
                self.working.add(member)
                # A second try within a turn is handed no new posts.
                if not data["attempt"]:
                    self._turn_began[member] = record.seq
            case entry_types.TURN:
                self._turn_ended(record)
            case entry_types.MEMBER_DROPPED:
                self.dropped.add(member)
                self.working.discard(member)
            case entry_types.CHECK_STARTED:
                self.checking, self.changed_since_check = record, False
            case entry_types.CHECK:
                self.checking, self.last_check = None, record
            case entry_types.CLAIMS_CLEARED:
                self._reset(record)
            case entry_types.CLOSED:
                self.working.clear()
                self.checking = None

    def _post(self, record: Record) -> None:
        author, text, post = record.member, record.texts["text"], post_id(record.data["number"])
        self.changed_since_check = True
        # A verifier's output may hold anything, and it names nobody.
        woken = self._router.wakes(author, record.data.get("to"), "" if author == RUNNER else text)
        if record.withheld and "to" not in record.data:
            woken = frozenset(self.roster) - {author}
        if is_member(author) and record.data.get("completion"):
            self._claim(author, post, woken, record.seq)
            return
        if is_person(author) and text == self._said:
            self._owe("completion_ignored", author, post=post)
        self._woken.update(dict.fromkeys(woken, record.seq))

    def _claim(self, member: str, post: str, woken: frozenset[str], seq: int) -> None:
        if member in self.confirmed:
            self._owe("completion_duplicate_ignored", member, earlier=self.confirmed[member], post=post)
            return
        if not self.confirmed:
            woken = frozenset(self.roster) - {member}
        self.confirmed[member] = post
        self._owe(
            "completion_confirmed", member, post=post, confirmed=len(self.confirmed), required=self.required
        )
        if not self.complete:
            self._woken_by_claims.update(dict.fromkeys(woken, seq))
            return
        # The verdict is the answer to these claims: it either closes the run or wakes the members.
        self._woken_by_claims.clear()
        if len(self.confirmed) == self.required:
            self._completed_at = seq
        if self.needs_all:
            self._owe("completion_quorum", members=list(self.confirmed))

    def _reset(self, record: Record) -> None:
        self._owe(
            "completion_reset_after_check_failure", cleared=list(self.confirmed), check=record.data["check"]
        )
        self._woken.update(dict.fromkeys(self.confirmed, record.seq))
        self.confirmed.clear()

    def _turn_ended(self, record: Record) -> None:
        member = record.member
        self.working.discard(member)
        self.changed_since_check = True
        if record.data.get("failed"):
            return
        # A post that arrived during the turn was not handed over, so it still wakes the member.
        for wakes in (self._woken, self._woken_by_claims):
            if member in wakes and wakes[member] < self._turn_began[member]:
                del wakes[member]

    def _event(self, event: Event) -> None:
        if event["event"] == "agent_started":
            self.started[event["member"]] = event["reason"]
        elif event in self.owed:
            self.owed.remove(event)

    def _owe(self, event: str, member: str | None = None, **details: Any) -> None:
        fields = {"event": event, "member": member, **details}
        given = {name: value for name, value in fields.items() if value is not None}
        self.owed.append(cast(Event, given))
