"""Posts as HTML, the same in a page and in a socket frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from time import thread_time

from django.db.models import OuterRef, Q, Subquery
from django.template.loader import render_to_string

from boards.agreement import Ballot
from boards.masking import NOTHING
from boards.posts import PERSON_PREFIX, RUNNER, Posted, is_member, is_person
from boards.reading import posts_of, records, withheld_in
from runs.access import posts_to_show
from runs.kit.colours import member_colour
from runs.kit.markdown import render_markdown, render_plain
from runs.kit.notes import Notes, notes_on
from runs.kit.vote_marks import marked
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.extraction import matches
from runs.record.results import spelled
from runs.system.hooks import hooked

EXCERPT_CHARS = 6000
# Ordinary posts never use this up. After it, the rest of a batch is shown unformatted.
MARKDOWN_SECONDS = 0.5


@dataclass(slots=True)
class Card:
    post: Posted
    colour: str
    html: str
    more_chars: int
    ballot: Ballot | None
    vote: str | None
    previous_vote: str | None
    is_counted: bool
    conflicting: bool
    claims_completion: bool
    notes: Notes | None
    fold: object
    """The calls behind a post that was made elsewhere."""

    @property
    def voice(self) -> str:
        author = self.post.author
        return "runner" if author == RUNNER else "person" if is_person(author) else "member"

    @property
    def name(self) -> str:
        return self.post.author.removeprefix(PERSON_PREFIX)


def cards(run: Run, posts: Sequence[Posted], history: Iterable[Ballot], *, whole: bool = False) -> list[Card]:
    ballots = {ballot.number: ballot for ballot in history}
    notes = notes_on(run, Q(post__in=[post.number for post in posts]))
    folds = {number: fold for find in hooked("post_folds") for number, fold in find(run, posts).items()}
    spell = cache(partial(spelled, run))
    non_voters = votes_of(run).non_voters
    said = _word_for_completion(run) if posts else None
    deadline = thread_time() + MARKDOWN_SECONDS
    found = matches(run, [post for post in posts if post.number in ballots])

    def card(post: Posted) -> Card:
        text = post.text if whole else post.text[:EXCERPT_CHARS]
        ballot, match = ballots.get(post.number), found.get(post.number)
        html = render_markdown(text) if thread_time() < deadline else render_plain(text)
        return Card(
            post=post,
            colour=member_colour(post.author, run.members),
            html=marked(html, post.text, match),
            more_chars=len(post.text) - len(text),
            ballot=ballot,
            vote=spell(ballot.vote) if ballot and ballot.vote else None,
            previous_vote=spell(ballot.previous) if ballot and ballot.flip else None,
            is_counted=post.author not in non_voters,
            conflicting=match.conflicting if match else bool(post.conflicting),
            claims_completion=is_member(post.author) and post.text.strip() == said,
            notes=notes.get(post.number),
            fold=folds.get(post.number),
        )

    return [card(post) for post in posts_to_show(run, posts)]


def _word_for_completion(run: Run) -> str | None:
    """From the board's own rules, as a share link's copy of the spec is incomplete."""
    return next((opened.data["rules"].get("said") for opened in records(run.id, Q(seq=1))), None)


def render_posts(run: Run, posts: Sequence[Posted]) -> str:
    """New posts of a live run, for every viewer alike."""
    shown = cards(run, posts, _new_ballots(run, posts))
    return render_to_string("pages/posts.html", {"run": run, "cards": shown})


def _new_ballots(run: Run, posts: Sequence[Posted]) -> list[Ballot]:
    """Looks back only to each author's last vote, so that a frame costs the same however long the run."""
    results = [post for post in posts if post.kind == "result" and is_member(post.author)]
    earlier = posts_of(run.id).filter(author=OuterRef("author"), number__lt=OuterRef("number"))
    standing = earlier.filter(vote__isnull=False).reverse()
    rows = posts_of(run.id).filter(number__in=[post.number for post in results])
    before = rows.values_list(
        "number", Subquery(standing.values("seq")[:1]), Subquery(standing.values("vote")[:1])
    )
    withheld = withheld_in(run.id) if results else NOTHING
    previous = {number: withheld.mask_vote(seq, vote) for number, seq, vote in before}
    return [
        Ballot(post.author, post.number, post.round, post.vote, previous[post.number]) for post in results
    ]
