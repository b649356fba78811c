"""The rules that turn members' votes into the group's answer. A tie decides nothing, under every rule."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

PLURALITY = "plurality"
MEMBER_PREFIX = "member:"


@dataclass(frozen=True, slots=True)
class Preferences:
    """What a member says beside its vote, for the rules that ask for more. Answers are normalised."""

    confidence: Fraction | None = None
    approved: tuple[str, ...] = ()
    ranking: tuple[str, ...] = ()
    """The best first."""
    points: Mapping[str, Fraction] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """Writes numbers as exact fractions, so that 0.1 + 0.2 still ties with 0.3.

        Each answer is under the key `answer`, where withholding gives it the same stand-in as the vote.
        """
        parts = {
            "confidence": None if self.confidence is None else [*self.confidence.as_integer_ratio()],
            "approved": [{"answer": answer} for answer in self.approved],
            "ranking": [{"answer": answer} for answer in self.ranking],
            "points": [
                {"answer": answer, "given": [*given.as_integer_ratio()]}
                for answer, given in self.points.items()
            ],
        }
        return {name: part for name, part in parts.items() if part}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            confidence=Fraction(*data["confidence"]) if "confidence" in data else None,
            approved=tuple(each["answer"] for each in data.get("approved", ())),
            ranking=tuple(each["answer"] for each in data.get("ranking", ())),
            points={each["answer"]: Fraction(*each["given"]) for each in data.get("points", ())},
        )


NO_PREFERENCES = Preferences()

type Cast = Sequence[tuple[str, Preferences]]
"""Each voter's vote, with what it said beside it."""
type Scores = Mapping[str, Fraction | int]


def _by_votes(cast: Cast) -> Scores:
    return Counter(vote for vote, _ in cast)


def _by_confidence(cast: Cast) -> Scores:
    """A vote with no stated confidence has no weight, as any that we gave it would be a guess."""
    scores: dict[str, Fraction] = defaultdict(Fraction)
    for vote, said in cast:
        scores[vote] += said.confidence or 0
    return scores


def _by_approval(cast: Cast) -> Scores:
    return Counter(answer for vote, said in cast for answer in {vote, *said.approved})


def _by_rank(cast: Cast) -> Scores:
    """Borda's count. Of n answers that anybody ranked, a first place earns n - 1, and no place nothing."""
    rankings = [said.ranking or (vote,) for vote, said in cast]
    answer_count = len({answer for ranking in rankings for answer in ranking})
    scores: Counter[str] = Counter()
    for ranking in rankings:
        for place, answer in enumerate(ranking, 1):
            scores[answer] += max(answer_count, 2) - place
    return scores


def _by_points(cast: Cast) -> Scores:
    """Each member's points are scaled to add up to one, so that nobody gains by giving out more."""
    scores: dict[str, Fraction] = defaultdict(Fraction)
    for vote, said in cast:
        points = said.points or {vote: Fraction(1)}
        total = sum(points.values())
        for answer, given in points.items():
            scores[answer] += given / total
    return scores


@dataclass(frozen=True, slots=True)
class Rule:
    description: str
    score: Callable[[Cast], Scores] = _by_votes
    is_enough: Callable[[Fraction], bool] = lambda share: share > 0
    """Takes the leading answer's score, divided by the number of voters."""

    @property
    def needs_votes_only(self) -> bool:
        return self.score is _by_votes


RULES = {
    PLURALITY: Rule("The answer with the most votes"),
    "majority": Rule("An answer with more than half of the voters", is_enough=lambda share: 2 * share > 1),
    "supermajority": Rule("An answer with two thirds of the voters", is_enough=lambda share: 3 * share >= 2),
    "unanimity": Rule("An answer with all of the voters", is_enough=lambda share: share == 1),
    "confidence": Rule("The answer whose voters' confidence adds up to the most", _by_confidence),
    "approval": Rule("The answer that the most members approve of", _by_approval),
    "ranked": Rule("The answer with the best places in members' rankings", _by_rank),
    "cumulative": Rule("The answer to which members give the most points", _by_points),
}
VOTE_ONLY_RULES = tuple(name for name, rule in RULES.items() if rule.needs_votes_only)
"""Those that can be applied afterwards to any run, as they need no other ballot."""


def deciding_member(rule: str) -> str | None:
    return rule.removeprefix(MEMBER_PREFIX) if rule.startswith(MEMBER_PREFIX) else None


def describe_rule(rule: str) -> str:
    member = deciding_member(rule)
    return RULES[rule].description if member is None else f"The answer of {member}"


def decide(
    rule: str,
    votes: Mapping[str, str],
    voters: Iterable[str],
    preferences: Mapping[str, Preferences] | None = None,
) -> str | None:
    """Returns the group's answer, or None if the rule gives none.

    `votes` holds each member's standing answer, and only those of `voters` are counted. A voter who gave
    none still counts toward the size of the group. A deciding member need not be a voter.
    """
    if (member := deciding_member(rule)) is not None:
        return votes.get(member)
    voters, preferences = list(voters), preferences or {}
    cast = [(votes[name], preferences.get(name, NO_PREFERENCES)) for name in voters if name in votes]
    scores = RULES[rule].score(cast)
    best = max(scores.values(), default=0)
    leaders = [answer for answer, score in scores.items() if score == best]
    if len(leaders) != 1 or not RULES[rule].is_enough(Fraction(best, len(voters))):
        return None
    return leaders[0]
