"""Where else a text's words occur: in its run, in that run's replays, and in any run with a post of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from boards.models import Role
from boards.reading import records
from runs.access import projects_for, runs_for
from runs.models import Run
from runs.replay.models import Replay
from runs.review.models import Comment
from runs.search.excerpts import Piece, marked
from runs.search.finding import Filters, search
from runs.search.query import term_for
from runs.withholding.search_terms import Needle, found_in
from runs.withholding.subject import Subject

MAX_LISTED = 200
# For runs that are not of the family, the search index is asked about the first few needles.
SEARCHED_NEEDLES = 8
SEARCHED_WORDS = 12
SEARCHED_POSTS = 100


@dataclass(frozen=True, slots=True)
class Occurrence:
    run: Run
    what: str
    author: str
    pieces: list[Piece]
    sure: bool
    path: str
    seq: int | None = None
    obstacle: str = ""
    """Why this person cannot withhold it."""


@dataclass(frozen=True, slots=True)
class Elsewhere:
    listed: list[Occurrence]
    more: bool


def elsewhere(subject: Subject, user: User, words: str = "") -> Elsewhere:
    """The sure ones come first, so that no number of stock phrases can push a key off the list."""
    found = nsmallest(MAX_LISTED + 1, _occurrences(subject, user, subject.needles(words)), _rank)
    return Elsewhere(found[:MAX_LISTED], len(found) > MAX_LISTED)


def _rank(place: Occurrence) -> tuple[bool, bool]:
    return not place.sure, bool(place.obstacle)


def _occurrences(subject: Subject, user: User, needles: Sequence[Needle]) -> Iterator[Occurrence]:
    managed = set(projects_for(user, Role.ADMIN).values_list("pk", flat=True))
    sure = [needle for needle in needles if needle.sure]
    family = _with_replays([subject.run.id])
    ids = _with_replays([*family, *_runs_with_posts(user, sure)])
    visible = runs_for(user).in_bulk(ids)
    for run in (visible[id] for id in ids if id in visible):
        obstacle = "" if run.project_id in managed else f"Ask an admin of project {run.project.slug}."
        # Models repeat their sentences from run to run, so in an unrelated one that means nothing.
        sought = needles if run.id in family else sure
        yield from _in_record(run, sought, subject.seqs if run == subject.run else (), obstacle)
        yield from _in_comments(run, sought)


def _runs_with_posts(user: User, needles: Sequence[Needle]) -> Iterator[str]:
    for needle in needles[:SEARCHED_NEEDLES]:
        term = term_for(" ".join(needle.text.split()[:SEARCHED_WORDS])[:1000])
        yield from (hit.run.id for hit in search(user, [term], Filters(), limit=SEARCHED_POSTS).hits)


def _with_replays(ids: list[str]) -> list[str]:
    known = dict.fromkeys(ids)
    new = set(ids)
    while new:
        links = Replay.objects.filter(Q(run_id__in=new) | Q(source_id__in=new))
        new = {id for pair in links.values_list("run_id", "source_id") for id in pair} - known.keys()
        known |= dict.fromkeys(sorted(new))
    return list(known)


def _in_record(
    run: Run, needles: Sequence[Needle], skip: Sequence[int], obstacle: str
) -> Iterator[Occurrence]:
    sure = [needle for needle in needles if needle.sure]
    for record in records(run.id):
        entry = Subject(run, record)
        texts = "" if record.withheld or record.seq in skip else "\n".join(record.texts.values())
        if match := _match(texts, needles):
            yield Occurrence(run, entry.name, record.member, *match, entry.path, record.seq, obstacle)
        if match := _match("\n".join(_strings(record.data)), sure):
            what = f"details of {entry.name}" if entry.post_id else entry.name
            hashed = (
                "It is part of the hashed record, as specs, votes and keys are, so it cannot be withheld."
            )
            yield Occurrence(run, what, record.member, *match, "", record.seq, hashed)


def _in_comments(run: Run, needles: Sequence[Needle]) -> Iterator[Occurrence]:
    for comment in Comment.objects.filter(run=run).select_related("author"):
        if match := _match(comment.text, needles):
            path, advice = (
                comment.get_absolute_url(),
                "A comment is no part of the record: delete it instead.",
            )
            yield Occurrence(run, "comment", comment.author.username, *match, path, obstacle=advice)


def _match(text: str, needles: Sequence[Needle]) -> tuple[list[Piece], bool] | None:
    if found := found_in(text, needles):
        return marked(text, [needle.pattern for needle in found]), any(needle.sure for needle in found)
    return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
