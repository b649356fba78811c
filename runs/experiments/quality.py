"""What members lost by their own conduct, counted for each run, so that it cannot pass for an effect."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runs.record.member_turns import MemberTurn


@dataclass(frozen=True, slots=True)
class Loss:
    label: str
    noun: str
    count: Callable[["MemberTurn", bool], int]
    """Takes a turn, and whether it owed a vote."""


def is_voteless(turn: "MemberTurn", owes_vote: bool) -> bool:
    return owes_vote and turn.vote is None and turn.fault is None


LOSSES = {
    "failed_turns": Loss("Failed turns", "failed turn", lambda turn, _: turn.fault is not None),
    "overflowed_contexts": Loss(
        "Overflowed contexts", "overflowed context", lambda turn, _: turn.fault == "overflow"
    ),
    "refusals": Loss(
        "Refusals to answer", "refusal", lambda turn, _: turn.fault == "refusal" or turn.filtered
    ),
    "voteless_turns": Loss("Turns with no vote", "voteless turn", is_voteless),
    "cut_off_turns": Loss("Turns cut off", "cut-off turn", lambda turn, _: turn.cut_off),
    "refused_posts": Loss("Posts that the board refused", "refused post", lambda turn, _: turn.refused_posts),
    # Without a vote to give, a member is asked again over a contested key, which is a measure of its own.
    "asked_again": Loss(
        "Turns asked again", "second ask", lambda turn, owes_vote: owes_vote and turn.further_asks > 0
    ),
}


def quality_fields(turns: Sequence["MemberTurn"], voters: Collection[str]) -> dict[str, Any]:
    """The fields of an `Outcome`. `voters` owe a vote in each round in which they are called."""
    counts = dict.fromkeys(LOSSES, 0)
    rounds_with_losses = set()
    for turn in turns:
        for name, loss in LOSSES.items():
            if lost := loss.count(turn, turn.member in voters):
                counts[name] += lost
                rounds_with_losses.add(turn.round or 0)
    return {
        "quality": {"turns": len(turns), **{name: count for name, count in counts.items() if count}},
        "rounds_with_losses": sorted(rounds_with_losses),
    }
