"""The two ways of counting a run's votes: as cast on a board, or as extracted from another tool's log."""

from dataclasses import dataclass

from django.db.models import Q

from boards.agreement import Ballot, ballots, standing_votes
from boards.decisions import PLURALITY, Preferences, decide, deciding_member
from boards.preferences import PREFERENCE_LINES
from boards.reading import posts_of, records, votes_cast
from boards.votes import VoteRule, normalise_answer
from runs.models import Run
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import last_round_votes, normalised_gold


@dataclass(frozen=True)
class CastVotes:
    """In our own runs a vote stands until it is changed."""

    run: Run

    def stated(self) -> list[Ballot]:
        """Returns every member's `result` in order, the unparsed ones too."""
        return ballots(votes_cast(self.run.id, posts_of(self.run.id).filter(kind="result")))

    def history(self, stated: list[Ballot] | None = None) -> list[Ballot]:
        """Returns the results that are counted: those of the members who vote."""
        non_voters = self.non_voters
        return [
            each for each in (self.stated() if stated is None else stated) if each.member not in non_voters
        ]

    @property
    def non_voters(self) -> set[str]:
        return {each["name"] for each in self.run.spec_data.get("members", ()) if not each.get("votes", True)}

    @property
    def decision_rule(self) -> str:
        return str(self.run.spec_data.get("decide", PLURALITY))

    def answer(self, votes: dict[str, str]) -> str | None:
        """Returns the run's answer, or what it would be if the run ended with these final votes."""
        rule = self.decision_rule
        if self.run.closed:
            return self.run.answer
        if deciding_member(rule):
            votes = standing_votes(self.stated())
        voters = {*self.run.members, *votes} - self.non_voters
        return decide(rule, votes, voters, self._preferences() if rule in PREFERENCE_LINES else None)

    def _preferences(self) -> dict[str, Preferences]:
        voting = (post for post in records(self.run.id, Q(type="post")) if "vote" in post.data)
        return {post.member: Preferences.from_json(post.data.get("preferences", {})) for post in voting}

    def final(self, history: list[Ballot]) -> dict[str, str]:
        return standing_votes(history)

    def voters(self, history: list[Ballot]) -> int:
        return len(self.run.members) - len(self.non_voters)

    def gold(self) -> str | None:
        """Returns the right answer, in the form in which votes are compared."""
        return self.run.spec.gold

    def spelled(self, vote: str) -> str:
        """Returns a normalised vote as the spec spells it, where it does."""
        table = self.run.spec_data.get("vote") or {}
        rule = VoteRule(type=table.get("type", "text"))
        spellings = [*table.get("options", ()), *filter(None, [table.get("gold")])]
        return next((typed for typed in spellings if normalise_answer(typed, rule) == vote), vote)


class ExtractedVotes(CastVotes):
    """Another tool's log is scored on its last round, under the extractor that is now in use."""

    def stated(self) -> list[Ballot]:
        turns = rescored_turns(self.run)
        return super().stated() if turns is None else ballots(turns)

    def final(self, history: list[Ballot]) -> dict[str, str]:
        return last_round_votes(history)

    def voters(self, history: list[Ballot]) -> int:
        # A log also lists its prompts and tools as speakers.
        return len({ballot.member for ballot in history})

    def gold(self) -> str | None:
        return normalised_gold(self.run.spec_data, extractor_of(self.run))

    def spelled(self, vote: str) -> str:
        return vote.upper() if len(vote) == 1 else super().spelled(vote)


def votes_of(run: Run) -> CastVotes:
    return ExtractedVotes(run) if run.declared.extracts_votes else CastVotes(run)
