"""The most turns and calls that a spec allows. Drivers keep to these, and dry runs show them.

A request that fails is not counted as a call, since it is not paid for.
"""

from runs.spec.members import MemberSpec
from runs.spec.run import RunSpec

CALLS_WITH_A_SECOND_ASK = 2
CALLS_WITH_TOOLS = 10


def asks_again(spec: RunSpec, member: MemberSpec) -> bool:
    """Whether the member is asked a second time in a turn, when its reply cannot be used."""
    return member.declared.calls_model and spec.prompts_of(member).get("retry") != ""


def most_calls_a_turn(spec: RunSpec, member: MemberSpec) -> int:
    if not member.declared.calls_model:
        return int(member.declared.costs_a_call)
    if getattr(member, "tools", False):
        return CALLS_WITH_TOOLS
    return CALLS_WITH_A_SECOND_ASK if asks_again(spec, member) else 1


def most_turns(spec: RunSpec, member: MemberSpec, rounds: range | None = None) -> int:
    """Returns the most turns that a member can take in those rounds, or in the whole run."""
    if not spec.declared.has_rounds:
        # After its first turn, it must be woken by a post.
        return 1 + _most_posts(spec)
    rounds = range(1, spec.rounds + 1) if rounds is None else rounds
    if member.speaks_last:
        return min(1, len(rounds))
    return len(rounds) if member.speaks == "always" else sum(round in rounds for round in member.speaks)


def most_model_calls(spec: RunSpec) -> int:
    """Returns the most calls that one run can make to models: second asks, tools and a judge included."""
    models = (member for member in spec.members if member.declared.calls_model)
    by_members = sum(most_turns(spec, member) * most_calls_a_turn(spec, member) for member in models)
    return by_members + (_most_checks(spec) if spec.judge else 0)


def _most_checks(spec: RunSpec) -> int:
    """A check follows a claim, which is a post, or falls due on the schedule, or comes before a stall."""
    if not spec.check_every_seconds:
        return _most_posts(spec)
    scheduled = int((spec.conditions.after or 0) / spec.check_every_seconds)
    return 1 + 2 * _most_posts(spec) + scheduled


def _most_posts(spec: RunSpec) -> int:
    """A `count` bounds members' posts, and the verifier answers each of those at most once."""
    count = spec.conditions.count
    return min(spec.caps.max_posts, 2 * count) if count else spec.caps.max_posts
