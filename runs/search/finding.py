"""Finds the posts that a person may see and that match a query, newest first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from django.db.models import Exists, OuterRef, QuerySet

from boards.models import Post, Project
from boards.posts import Posted
from boards.reading import shown_by_id
from runs.access import Person, projects_for
from runs.kit.run_filters import OUTCOMES
from runs.models import Run
from runs.review.models import labellings_named
from runs.search import index
from runs.search.authors import spellings_of
from runs.search.excerpts import Piece, excerpt
from runs.search.query import Term
from runs.search.scope import Scope

PAGE = 20
# Bounds one request. Past it, the page offers to go on from where it stopped.
MAX_EXAMINED = 20_000
_NEWEST = 2**63 - 1
_CHUNK = 300
_FEW_RUNS = 300


@dataclass(frozen=True, slots=True)
class Filters:
    project: str = ""
    run: str = ""
    member: str = ""
    kind: str = ""
    outcome: str = ""
    label: str = ""
    leaves_out_samples: bool = False
    """An attribution's replays would repeat each hit many times. Withholding must find them all the same."""


@dataclass(frozen=True, slots=True)
class Hit:
    run: Run
    post: Posted
    pieces: list[Piece]

    @property
    def path(self) -> str:
        return f"{self.run.get_absolute_url()}posts/{self.post.id}/"


@dataclass(frozen=True, slots=True)
class Results:
    hits: list[Hit]
    before: int | None
    """Where the next page starts, if there may be one."""


def search(
    user: Person, terms: Sequence[Term], filters: Filters, *, before: int | None = None, limit: int = PAGE
) -> Results:
    found: list[tuple[str, Posted]] = []
    last = None
    for count, (id, run_id, post) in enumerate(_candidates(user, terms, filters, before or _NEWEST)):
        matches = not post.withheld and all(term.admits(post.text) for term in terms)
        if count == MAX_EXAMINED or (matches and len(found) == limit):
            return Results(_hits(found, terms), last)
        last = id
        if matches:
            found.append((run_id, post))
    return Results(_hits(found, terms), None)


def _candidates(
    user: Person, terms: Sequence[Term], filters: Filters, before: int
) -> Iterator[tuple[int, str, Posted]]:
    projects = projects_for(user).filter(**{"slug": filters.project} if filters.project else {})
    allowed = list(projects.values_list("pk", flat=True))
    if not allowed:
        return
    runs = Run.objects.filter(project__in=allowed)
    if filters.leaves_out_samples and not filters.run:
        runs = runs.filter(is_sample=False)
    if filters.outcome:
        runs = runs.filter(OUTCOMES[filters.outcome][1])
    authors = spellings_of(filters.member, runs) if filters.member else []
    columns = {"board_id": filters.run, "author__in": authors, "kind": filters.kind}
    given = {name: value for name, value in columns.items() if value}
    posts = Post.objects.filter(Exists(runs.filter(pk=OuterRef("board_id"))), **given)
    parts: Iterable[QuerySet[Post]] = ()
    if filters.label:
        # Labelled posts are few, so they are all read.
        parts = _labelled(posts.filter(id__lt=before), filters.label, allowed)
    elif scope := _scope(allowed, runs, authors, filters):
        parts = index.candidates(posts, terms, scope, before)
    for part in parts:
        yield from _newest_first(part)


def _scope(projects: list[int], runs: QuerySet[Run], authors: list[str], filters: Filters) -> Scope | None:
    """None where no run is left to look in."""
    ids = [filters.run] if filters.run else []
    if filters.outcome and not ids:
        ids = list(runs.values_list("pk", flat=True)[: _FEW_RUNS + 1])
        if not ids:
            return None
    narrowed = projects if len(projects) < Project.objects.count() else []
    return Scope(narrowed, ids if len(ids) <= _FEW_RUNS else [], authors, filters.kind)


def _labelled(posts: QuerySet[Post], label: str, projects: list[int]) -> Iterator[QuerySet[Post]]:
    places = labellings_named(label).filter(run__project__in=projects)
    ids = Post.objects.filter(board_id=OuterRef("run_id"), number=OuterRef("post")).values("id")
    found = places.annotate(found=ids).exclude(found=None).values_list("found", flat=True)
    for batch in batched(sorted(set(found), reverse=True), _CHUNK):
        yield posts.filter(id__in=batch)


def _newest_first(posts: QuerySet[Post]) -> Iterator[tuple[int, str, Posted]]:
    rest = posts = posts.order_by("-id")
    while chunk := shown_by_id(rest[:_CHUNK]):
        yield from chunk
        if len(chunk) < _CHUNK:
            return
        rest = posts.filter(id__lt=chunk[-1][0])


def _hits(found: list[tuple[str, Posted]], terms: Sequence[Term]) -> list[Hit]:
    runs = Run.objects.select_related("project").defer("spec_data", "goal").in_bulk({id for id, _ in found})
    return [Hit(runs[run_id], post, excerpt(post.text, terms)) for run_id, post in found]
