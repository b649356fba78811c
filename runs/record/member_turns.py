"""A run as one row for each member and turn: what the member voted, had read, spent and lost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from boards import entry_types
from boards.agreement import Ballot
from boards.causes import cause_of
from boards.chain import Record
from boards.decisions import deciding_member
from boards.posts import is_member
from boards.reading import records
from boards.spans import from_spans
from boards.usage import Usage
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.results import gold_of, spelled

TURN_COLUMNS = (
    *("run", "task", "arm", "repeat"),
    *("round", "member", "vote", "correct", "flip", "tokens", "cost", "fault"),
)

# A repeat means that the member holds its position, and a closed board loses nobody's say.
_HARMLESS_REFUSALS = ("duplicate", "closed")


@dataclass(slots=True)
class MemberTurn:
    """A member's first call in a round, with any further calls. Without rounds, each turn has a row."""

    member: str
    round: int | None
    vote: str | None = None
    """The vote that it cast or held to in this turn. None if it answered, and no vote could be read."""
    flip: bool = False
    ballots: int = 0
    has_read: bool = False
    """Whether it had been handed another member's post, in this turn or before."""
    followed: tuple[str, ...] = ()
    """If it flipped, the members whose latest vote, of those it had been handed, was its new answer."""
    usage: Usage = field(default_factory=Usage)
    fault: str | None = None
    cut_off: bool = False
    filtered: bool = False
    """The provider's content filter ended a reply."""
    further_asks: int = 0
    refused_posts: int = 0


def member_turns(history: Sequence[Ballot], entries: Iterable[Record]) -> list[MemberTurn]:
    """In the order in which the turns began. With no `entries`, as for another tool's log, from the votes."""
    fold = _Fold(history)
    for entry in entries:
        fold.apply(entry)
    if not fold.authors:
        for ballot in history:
            fold.cast(ballot)
    return fold.turns


def voters_of(run: Run, history: Sequence[Ballot]) -> list[str]:
    """The members whose votes count. There are none in a run that asks for no votes."""
    if not run.declared.extracts_votes:
        return run.spec.voters if run.spec.vote_rule else []
    # Another tool's log also lists its prompts and tools as speakers.
    has_votes = gold_of(run) is not None or any(ballot.vote for ballot in history)
    return list(dict.fromkeys(ballot.member for ballot in history)) if has_votes else []


def owing_votes(run: Run, history: Sequence[Ballot]) -> set[str]:
    """The members who owe a vote in every turn. Without rounds, a member votes when it likes."""
    if not (run.declared.has_rounds or run.declared.extracts_votes):
        return set()
    decider = deciding_member(votes_of(run).decision_rule)
    return {*voters_of(run, history), *filter(None, [decider])}


def turn_rows(run: Run) -> Iterator[dict[str, Any]]:
    """The rows of `turns.csv`, less the run's place in an experiment."""
    history, gold = votes_of(run).stated(), gold_of(run)
    voters, owing = set(voters_of(run, history)), owing_votes(run, history)
    for turn in member_turns(history, () if run.declared.extracts_votes else records(run.id)):
        answered = turn.member in voters and (turn.vote or (turn.member in owing and not turn.fault))
        yield {
            "run": run.id,
            "round": turn.round,
            "member": turn.member,
            "vote": turn.vote and spelled(run, turn.vote),
            "correct": turn.vote == gold if answered and gold is not None else None,
            "flip": turn.flip,
            "tokens": turn.usage.tokens,
            "cost": turn.usage.cost,
            "fault": turn.fault,
        }


class _Fold:
    def __init__(self, history: Sequence[Ballot]) -> None:
        self.turns: list[MemberTurn] = []
        self.authors: list[str] = []
        self._ballots = {ballot.number: ballot for ballot in history}
        self._ballots_by_post = {ballot.post: ballot for ballot in history}
        self._latest: dict[str, MemberTurn] = {}
        self._heard: dict[str, dict[str, str | None]] = defaultdict(dict)
        """For each member, the latest vote that it has been handed of each peer."""
        self._standing: dict[str, str | None] = {}
        self._used_a_tool: set[str] = set()

    def apply(self, entry: Record) -> None:
        member, data = entry.member, entry.data
        match entry.type:
            case entry_types.TURN_STARTED:
                self._start(member, data)
            case entry_types.TURN:
                self._finish(self._turn_of(member, data.get("round")), entry)
            case entry_types.TOOL_RESULT:
                self._used_a_tool.add(member)
            case entry_types.POST:
                self.authors.append(member)
                if ballot := self._ballots.get(len(self.authors)):
                    self.cast(ballot)
            case entry_types.HELD if repeated := self._ballots_by_post.get(data["earlier"]):
                turn = self._turn_of(member, data["round"])
                turn.vote = turn.vote or repeated.vote
            case entry_types.REFUSAL if "chars" in data and data["code"] not in _HARMLESS_REFUSALS:
                if member in self._latest:
                    self._latest[member].refused_posts += 1

    def cast(self, ballot: Ballot) -> None:
        turn = self._turn_of(ballot.member, ballot.round)
        if turn.ballots and ballot.round is None:
            turn = self._begin(ballot.member, None)
        turn.ballots += 1
        turn.vote = ballot.vote or turn.vote
        self._standing[ballot.member] = ballot.vote or ballot.previous
        if ballot.flip:
            heard = self._heard[ballot.member]
            turn.flip = True
            turn.followed = tuple(peer for peer, vote in heard.items() if vote == ballot.vote)

    def _begin(self, member: str, round: int | None) -> MemberTurn:
        turn = self._latest[member] = MemberTurn(member, round, has_read=bool(self._heard[member]))
        self.turns.append(turn)
        return turn

    def _turn_of(self, member: str, round: int | None) -> MemberTurn:
        latest = self._latest.get(member)
        return latest if latest and latest.round == round else self._begin(member, round)

    def _start(self, member: str, data: dict[str, Any]) -> None:
        round, is_further_call = data.get("round"), data["attempt"] > 0
        turn = self._turn_of(member, round) if round or is_further_call else self._begin(member, None)
        # A call that only carries a tool's result back is no second ask.
        turn.further_asks += is_further_call and member not in self._used_a_tool
        self._used_a_tool.discard(member)
        heard = self._heard[member]
        for number in from_spans(data["prompt"].get("posts", ())):
            author, ballot = self.authors[number - 1], self._ballots.get(number)
            if author != member and is_member(author):
                heard[author] = (ballot and ballot.vote) or heard.get(author)
        turn.has_read = bool(heard)

    def _finish(self, turn: MemberTurn, entry: Record) -> None:
        finish_reason = entry.data.get("finish_reason")
        turn.usage.add(entry.data.get("usage", {}))
        turn.fault = cause_of(entry)
        turn.cut_off |= finish_reason == "length"
        turn.filtered |= finish_reason == "content_filter"
        # A program that says nothing holds to its vote. A model's empty reply is no such choice.
        if not (turn.fault or entry.texts.get("reply") or entry.data.get("model")):
            turn.vote = turn.vote or self._standing.get(turn.member)
