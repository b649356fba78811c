"""The names that posts are written under, for the filter by author."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from boards.posts import PERSON_PREFIX, RUNNER
from runs.models import Run

RECENT_RUNS = 200
MOST_SUGGESTED = 300


def suggested_authors(runs: QuerySet[Run]) -> list[str]:
    rosters = runs.order_by("-created_at").values_list("members", flat=True)[:RECENT_RUNS]
    newest_first = list(dict.fromkeys(name for roster in rosters for name in roster))
    return sorted(newest_first[:MOST_SUGGESTED], key=str.casefold)


def spellings_of(typed: str, runs: QuerySet[Run]) -> list[str]:
    """Returns the names that equal `typed` but for case. The index holds each just as it is spelled."""
    rosters = runs.order_by().values_list("members", flat=True).distinct()
    names = {typed, RUNNER, *(name for roster in rosters for name in roster)}
    if typed.casefold().startswith(PERSON_PREFIX):
        names.update(PERSON_PREFIX + name for name in User.objects.values_list("username", flat=True))
    return sorted(name for name in names if name.casefold() == typed.casefold())
