"""Where a goal run stands, for its panel and the API. It reads no posts, so a long run costs little more."""

from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.reading import records
from runs.models import Run
from runs.modes.goal.episode import check_results, episode
from runs.record.activity import latest_signs
from runs.spec.kinds import Kind
from runs.spec.run import RunSpec

_ENTRY_TYPES = (
    entry_types.SPEC,
    entry_types.POLICY_SET,
    entry_types.POLICY,
    entry_types.CHECK_STARTED,
    entry_types.CHECK,
    entry_types.CLOSED,
)
_FROM_EPISODE = (
    *("initiation_policy", "termination_policy", "routing", "harness_mode", "policy_seed", "starter"),
    *("completion_required", "completion_confirmed", "completion_reset_count", "overshoot"),
)


def goal_status(run: Run) -> dict[str, Any]:
    entries = list(records(run.id, Q(type__in=_ENTRY_TYPES)))
    # From the chain, as a share link's copy of the spec is incomplete.
    spec, summary = RunSpec.model_validate(entries[0].data["spec"]), episode(entries)
    latest = latest_signs(run.id)
    members = [
        {
            "name": member.name,
            "state": _state(run, member.declared, member.name in summary["started"], latest.get(member.name)),
            "confirmed": member.name in summary["confirmed_members"],
        }
        for member in spec.members
    ]
    return {
        **{name: summary[name] for name in _FROM_EPISODE},
        "members": members,
        "verifier": "judge" if spec.judge else "command" if spec.has_verifier else None,
        "checks": check_results(entries),
        "tokens": run.tokens,
        "budget": spec.conditions.budget,
        "cost": run.cost,
        "budget_dollars": spec.conditions.dollars,
    }


def _state(run: Run, kind: Kind, started: bool, latest_sign: str | None) -> str:
    if latest_sign == entry_types.MEMBER_DROPPED:
        return "dropped"
    if not started:
        return "not started"
    if run.closed:
        return "ended"
    # An external member takes no turns: once started, it may post at any time.
    return "awake" if kind.external or latest_sign == entry_types.TURN_STARTED else "asleep"
