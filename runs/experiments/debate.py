"""How one run's votes moved, against its gold answer: for the group, and for each member."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from boards.agreement import Ballot, plurality, standing_votes
from runs.record.member_turns import MemberTurn

CARRIED = "a vote stands until it is changed"
EACH_ROUND_ALONE = "each round is scored on its own turns alone"


def debate_fields(
    history: Sequence[Ballot], gold: str, rounds: int, readers: Collection[str], *, carry: bool
) -> dict[str, Any]:
    """`history` holds the voters' ballots. `readers` changed a vote after reading another member."""
    by_round = list(_votes_by_round(history, rounds, carry=carry))
    correct = [plurality(votes.values()) == gold for votes in by_round]
    flips = [(ballot.previous == gold, ballot.vote == gold) for ballot in history if ballot.flip]
    final = standing_votes(history)
    ended_wrong = {member for member in readers if final.get(member, gold) != gold}
    return {
        "correct_by_round": correct,
        "right_to_wrong": flips.count((True, False)),
        "wrong_to_right": flips.count((False, True)),
        "minority_gave_in": correct[-1:] == [False] and _was_right_minority(ended_wrong, by_round, gold),
    }


def _votes_by_round(history: Sequence[Ballot], rounds: int, *, carry: bool) -> Iterator[dict[str, str]]:
    cast: list[list[Ballot]] = [[] for _ in range(rounds)]
    for ballot in history:
        if ballot.round:
            cast[ballot.round - 1].append(ballot)
    votes: dict[str, str] = {}
    for ballots in cast:
        votes = (votes if carry else {}) | standing_votes(ballots)
        yield votes


def _was_right_minority(members: set[str], by_round: Sequence[dict[str, str]], gold: str) -> bool:
    """Whether any of the members was right in a round in which most were wrong."""
    for votes in by_round:
        right = {member for member, vote in votes.items() if vote == gold}
        if 2 * len(right) < len(votes) and right & members:
            return True
    return False


def member_fields(
    turns: Sequence[MemberTurn], final: Mapping[str, str], scored: Collection[str], gold: str | None
) -> dict[str, dict[str, int]]:
    """Each member's counts. Only the `scored` members are right or wrong, and only with a `gold`."""
    members: dict[str, Counter[str]] = defaultdict(Counter)
    for turn in turns:
        own = members[turn.member]
        if gold is not None and turn.member in scored:
            own.setdefault("first_right", turn.vote == gold)
            own["last_right"] = final.get(turn.member) == gold
        if turn.flip:
            own["flips"] += 1
        for peer in turn.followed:
            members[peer]["followers"] += 1
            if gold is not None and turn.vote != gold:
                members[peer]["misled"] += 1
    return {name: dict(counts) for name, counts in members.items()}
