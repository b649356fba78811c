"""Checks from the record alone that nobody started, and nothing closed, before the policy allowed."""

from collections.abc import Iterable, Iterator, Mapping

from boards import entry_types
from boards.chain import Record
from boards.posts import is_member, post_id
from boards.state import BoardState
from runs.engine.bounds import bounds_reached
from runs.modes.goal.policy import GoalState, policy_in_force
from runs.spec.modes import mode_named
from runs.spec.run import RunSpec

_BOUNDS = ("after", "idle", "count", "budget", "board_full")


def policy_violations(records: Iterable[Record]) -> list[str]:
    """A sentence for each breach and each missing policy event. Other modes have no policy to breach."""
    entries = iter(records)
    opened, frozen = next(entries, None), next(entries, None)
    if (
        opened is None
        or frozen is None
        or not mode_named(str(frozen.data.get("spec", {}).get("mode"))).has_policies
    ):
        return []
    audit = _Audit(RunSpec.model_validate(frozen.data["spec"]), BoardState(opened))
    found = []
    for record in entries:
        found += [f"Entry {record.seq}: {breach}." for breach in audit.breaches(record)]
        audit.apply(record)
    return found


class _Audit:
    def __init__(self, spec: RunSpec, board: BoardState) -> None:
        self.spec, self.board, self.goal = spec, board, GoalState(spec)
        self.external = {member.name for member in spec.members if member.declared.external}
        self.policy_set = False
        self.withheld_posts: set[str] = set()

    def apply(self, record: Record) -> None:
        self.board.apply(record)
        self.goal.apply(record)
        self.policy_set |= record.type == entry_types.POLICY_SET
        if record.type == entry_types.POST and record.withheld:
            self.withheld_posts.add(post_id(record.data["number"]))

    def breaches(self, record: Record) -> Iterator[str]:
        member, goal = record.member, self.goal
        if self.board.closed and record.type not in (entry_types.WITHHELD, entry_types.GRADE):
            yield f"a {record.type} entry follows the close"
        match record.type:
            case entry_types.POLICY_SET if record.data != policy_in_force(self.spec):
                yield "the recorded policy is not the one that the spec asks for"
            case entry_types.POLICY:
                yield from self._event(record)
            case entry_types.TURN_STARTED if member not in goal.started:
                yield f"{member} took a turn before it was started"
            case entry_types.TURN_STARTED if not record.data.get("attempt") and not self._may_work(member):
                yield f"{member} took a turn though nothing had woken it"
            case entry_types.POST if is_member(member) and member not in goal.started:
                yield f"{member} posted before it was started"
            case entry_types.CHECK_STARTED if record.data["trigger"] != "schedule" and not goal.complete:
                yield f"the verifier was called with {self._claims()}"
            case entry_types.CLAIMS_CLEARED if self.goal.verdict is not False:
                yield "the claims were cleared, but no verifier had failed them"
            case entry_types.CLOSED:
                yield from self._closing(record)

    def _may_work(self, member: str) -> bool:
        # A turn that its worker did not live to finish is taken again.
        return self.goal.is_woken(member) or member in self.goal.working

    def _event(self, record: Record) -> Iterator[str]:
        event, member = record.data, record.member
        if event["event"] == "agent_started":
            if event != self.goal.start_event(member) or not self.goal.is_woken(member):
                yield f"{member} was started ({event.get('reason')}) before the policy allowed"
        elif event not in self.goal.owed:
            about_withheld = (
                event["event"] == "completion_ignored" and event.get("post") in self.withheld_posts
            )
            if not about_withheld:
                yield f"nothing in the record calls for {_described(event)}"

    def _closing(self, record: Record) -> Iterator[str]:
        reason, goal, board, until = record.data["end_reason"], self.goal, self.board, self.spec.conditions
        if not self.policy_set:
            yield "the run closed with no record of its policy"
        for event in goal.owed:
            yield f"the run closed with no record of {_described(event)}"
        if reason == "done":
            yield from self._closing_as_done(bool(record.data.get("verified")))
        elif reason == "check" and (goal.needs_all or not goal.passed_on_schedule):
            yield "only a passing check under the policy 'first' can close a run as 'check'"
        elif reason == "agreed" and not (until.agreed and board.agreed):
            yield "the run closed as agreed, which the votes or the conditions do not bear out"
        elif reason in _BOUNDS and reason not in bounds_reached(until, board, record.at):
            yield f"the run closed for '{reason}' before that bound was reached"
        elif reason == "stalled" and any(map(self._may_work, set(goal.roster) - self.external)):
            yield "the run closed as stalled while a member was awake"

    def _closing_as_done(self, verified: bool) -> Iterator[str]:
        if not self.goal.complete:
            yield f"the run closed as done with {self._claims()}"
        elif self.spec.has_verifier and not self.goal.verdict:
            yield "the run closed as done with no fresh pass from its verifier"
        elif verified != self.spec.has_verifier:
            yield "the run's 'verified' flag does not match its checks"

    def _claims(self) -> str:
        return f"{len(self.goal.confirmed)} of the {self.goal.required} claims required"


def _described(event: Mapping[str, object]) -> str:
    return f"{event['event']} for {event['member']}" if "member" in event else str(event["event"])
