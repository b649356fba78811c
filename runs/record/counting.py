"""The two ways of counting a run's votes: as cast on a board, or as extracted from another tool's log."""

from dataclasses import dataclass

from boards.agreement import Ballot, ballots, standing_votes
from boards.reading import posts_of, votes_cast
from boards.votes import VoteRule, normalise_answer
from runs.models import Run
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import last_round_votes, normalised_gold


@dataclass(frozen=True)
class CastVotes:
    """In our own runs a vote stands until it is changed."""

    run: Run

    def history(self) -> list[Ballot]:
        """Returns every member's `result` in order, the unparsed ones too."""
        return ballots(votes_cast(self.run.id, posts_of(self.run.id).filter(kind="result")))

    def final(self, history: list[Ballot]) -> dict[str, str]:
        return standing_votes(history)

    def voters(self, history: list[Ballot]) -> int:
        return len(self.run.members)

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

    def history(self) -> list[Ballot]:
        turns = rescored_turns(self.run)
        return super().history() if turns is None else ballots(turns)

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
