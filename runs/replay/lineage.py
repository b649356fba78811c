"""A stored run's posts, with the ancestry that its record shows."""

from collections.abc import Iterable
from heapq import merge
from operator import attrgetter

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.posts import Posted
from boards.reading import posts_of, records, shown
from runs.meeting.ancestry import Ancestry, TracedPost

# A replay hands nothing to an external member, so `carried_over` says what it had read in the source.
READINGS = (entry_types.DELIVERY, entry_types.CARRIED_OVER)


def stored_ancestry(run_id: str) -> Ancestry:
    ancestry = Ancestry()
    # Posts first: whatever a post's author had read is then already on record, even in a live run.
    posts = shown(run_id, posts_of(run_id))
    events: Iterable[Posted | Record] = merge(
        posts, records(run_id, Q(type__in=READINGS)), key=attrgetter("seq")
    )
    for event in events:
        if isinstance(event, Record):
            ancestry.read_spans(event.member, event.data.get("posts", ()))
        else:
            ancestry.add(event)
    return ancestry


def stored_log(run_id: str) -> list[TracedPost]:
    """For `cone`, `branches` and `unchanged`."""
    return stored_ancestry(run_id).posts
