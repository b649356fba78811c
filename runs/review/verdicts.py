"""What people, taken together, have said of a label."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from django.db.models import QuerySet

from runs.kit.notes import WHOLE_RUN
from runs.review.models import Labelling, Scope
from runs.review.population import Place

_SETTLEMENT = None
"""Stands where the author would, as a settlement speaks for everybody."""


def shares_of_yes(labellings: QuerySet[Labelling], scope: str) -> dict[Place, float]:
    """Returns, for each place that people have judged, the share of them who said yes to one label.

    A settlement makes it 0 or 1. A yes on a post is also its author's yes on the run, but a no on a post
    says nothing of the run.
    """
    said: dict[Place, dict[int | None, bool]] = defaultdict(dict)
    rows = labellings.values_list("run_id", "post", "author_id", "value", "settles")
    for run_id, post, author, value, settles in rows:
        said[Place(run_id, post)][_SETTLEMENT if settles else author] = value
    if scope == Scope.POST:
        return {place: _share(by) for place, by in said.items() if place.post != WHOLE_RUN}
    for place, by in list(said.items()):
        if place.post != WHOLE_RUN:
            for author in _standing_yeses(by):
                said[Place(place.run)][author] = True
    return {place: _share(by) for place, by in said.items() if place.post == WHOLE_RUN}


def _standing_yeses(by: dict[int | None, bool]) -> Iterable[int]:
    """Those whose word on a post, as it was settled, is yes."""
    authors = (author for author in by if author is not _SETTLEMENT)
    return [author for author in authors if by.get(_SETTLEMENT, by[author])]


def _share(by: dict[int | None, bool]) -> float:
    return float(by[_SETTLEMENT]) if _SETTLEMENT in by else fmean(by.values())


def undisputed(shares: dict[Place, float]) -> dict[Place, bool]:
    return {place: bool(share) for place, share in shares.items() if share in (0, 1)}
