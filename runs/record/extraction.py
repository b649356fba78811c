"""Shows how an imported run's votes were read: from which words, and what other extractors would find."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from django.db.models import Q

from boards import entry_types
from boards.agreement import Ballot, ballots, plurality
from boards.posts import Posted
from boards.reading import posts_numbered, records
from boards.text import excerpt
from runs.models import Run
from runs.record.answer_key import answer_key
from runs.record.extractors import EXTRACTORS, Extractor, Found
from runs.record.origins import extractor_of
from runs.record.scoring import last_round_votes, turns_under
from runs.record.withheld_votes import kept_votes

AROUND = 90
TRIED_ON = 500


@dataclass(frozen=True, slots=True)
class Reading:
    """A turn, with the words that its vote was read from. Where there are none, `before` is how it ends."""

    ballot: Ballot
    withheld: bool
    before: str
    matched: str = ""
    after: str = ""


@dataclass(frozen=True, slots=True)
class Trial:
    extractor: Extractor
    parsed: int
    turns: int
    answer: str | None


def matches(run: Run, posts: Sequence[Posted]) -> dict[int, Found]:
    """By post number, for the votes that come from words in the post."""
    extractor = extractor_of(run) if posts else None
    key = answer_key(run.spec_data)
    found = ((post.number, EXTRACTORS[extractor].find(post.text, key=key)) for post in posts if extractor)
    return {number: match for number, match in found if match and match.end}


def readings(run: Run, history: Sequence[Ballot]) -> list[Reading]:
    posts = posts_numbered(run.id, [ballot.number for ballot in history])
    found = matches(run, posts)
    return [
        _reading(ballot, post, found.get(post.number)) for ballot, post in zip(history, posts, strict=True)
    ]


def trials(run: Run) -> list[Trial]:
    """Each extractor's yield on the run's first posts."""
    posts = list(islice(records(run.id, Q(type=entry_types.POST)), TRIED_ON))
    results = []
    for name, extractor in EXTRACTORS.items():
        history = ballots(turns_under(name, run.spec_data, posts, kept_votes(run, name)))
        parsed = sum(ballot.vote is not None for ballot in history)
        results.append(Trial(extractor, parsed, len(history), plurality(last_round_votes(history).values())))
    return results


def _reading(ballot: Ballot, post: Posted, found: Found | None) -> Reading:
    text = post.text
    if found is None:
        return Reading(ballot, post.withheld, _last(text, 2 * AROUND))
    before, matched, after = text[: found.start], text[found.start : found.end], text[found.end :]
    return Reading(ballot, False, _last(before, AROUND), excerpt(matched, 4 * AROUND), excerpt(after, AROUND))


def _last(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[-most:]}"
