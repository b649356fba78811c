"""The two ways of counting a run's votes: as cast on a board, or as extracted from another tool's log."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

from django.db.models import F, Min, Q, QuerySet

from boards import entry_types
from boards.agreement import Ballot, ballots, standing_votes
from boards.decisions import PLURALITY, Preferences, decide, deciding_member
from boards.models import Post
from boards.posts import Posted
from boards.preferences import PREFERENCE_LINES
from boards.reading import posts_of, records, shown, shown_by_id, votes_cast
from boards.votes import ANY_TEXT, VoteRule, as_written, normalise_answer, read_vote
from runs.models import Run
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import last_round_votes, normalised_gold

_RULE_FIELDS = {field.name for field in fields(VoteRule)}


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
        voting = (post for post in records(self.run.id, Q(type=entry_types.POST)) if "vote" in post.data)
        return {post.member: Preferences.from_json(post.data.get("preferences", {})) for post in voting}

    def final(self, history: list[Ballot]) -> dict[str, str]:
        return standing_votes(history)

    def voters(self, history: list[Ballot]) -> int:
        return len(self.run.members) - len(self.non_voters)

    def gold(self) -> str | None:
        """Returns the right answer, in the form in which votes are compared."""
        return self.run.spec.gold

    def spelled(self, vote: str) -> str:
        """Returns a normalised vote as the spec spells it, or else as the first member to cast it did."""
        if vote not in self.run.spellings:
            known = self._as_in_spec(vote)
            self.learn_spelling(vote, [] if known else shown(self.run.id, self._casting(vote)[:1]))
        return self.run.spellings[vote]

    def learn_spelling(self, vote: str, posts: list[Posted]) -> None:
        written = (self._as_in_post(vote, post) for post in posts)
        self.run.spellings[vote] = self._as_in_spec(vote) or next(written, vote)

    def _as_in_spec(self, vote: str) -> str | None:
        table = self.run.spec_data.get("vote") or {}
        spellings = [*table.get("options", ()), *filter(None, [table.get("gold")])]
        rule = replace(self._rule, options=(), aliases=())
        typed = next((each for each in spellings if normalise_answer(each, rule) == vote), None)
        has_no_capitals_to_find = vote == vote.upper()
        return typed or (vote if has_no_capitals_to_find else None)

    def _casting(self, vote: str) -> QuerySet[Post]:
        return posts_of(self.run.id).filter(vote=vote)

    def _as_in_post(self, vote: str, post: Posted) -> str:
        read = read_vote(post.text, self._rule)
        return read.written if read and read.value == vote else as_written(vote, post.text)

    @property
    def _rule(self) -> VoteRule:
        # Not from `run.spec`, which is slow to build for each row of a list.
        spec = self.run.spec_data
        table = {
            name: value for name, value in (spec.get("vote") or {}).items() if name in _RULE_FIELDS and value
        }
        return VoteRule.from_json({**table, "reader": spec.get("edition", 1)})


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

    def _as_in_spec(self, vote: str) -> str | None:
        return vote.upper() if len(vote) == 1 else super()._as_in_spec(vote)

    def _casting(self, vote: str) -> QuerySet[Post]:
        turns = rescored_turns(self.run)
        if turns is None:
            return super()._casting(vote)
        return posts_of(self.run.id).filter(number=next((t.number for t in turns if t.vote == vote), 0))

    def _as_in_post(self, vote: str, post: Posted) -> str:
        # The words of a ballot are beside the text, which usually has them too.
        return as_written(vote, post.text)

    @property
    def _rule(self) -> VoteRule:
        return ANY_TEXT


def votes_of(run: Run) -> CastVotes:
    return ExtractedVotes(run) if run.declared.extracts_votes else CastVotes(run)


def load_spellings(runs: Iterable[Run]) -> None:
    """Looks up how each run's answer was written, for a whole list at once."""
    answered = [run for run in runs if run.answer]
    casting = Post.objects.filter(board_id__in=[run.id for run in answered], vote=F("board__run__answer"))
    firsts = casting.order_by().values("board_id").annotate(first=Min("id")).values("first")
    posts = {board_id: [post] for _, board_id, post in shown_by_id(Post.objects.filter(pk__in=firsts))}
    for run in answered:
        votes_of(run).learn_spelling(run.answer or "", posts.get(run.id, []))
