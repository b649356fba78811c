"""The runs or posts that a queue draws from, or that a scan reads."""

from collections.abc import Iterable, Mapping
from itertools import batched
from typing import NamedTuple

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from boards.masking import Withheld
from boards.models import Board, Post, Project
from boards.posts import RUNNER
from runs.kit.notes import WHOLE_RUN
from runs.kit.run_filters import RunFilter
from runs.models import Run, Status
from runs.review.models import Scope

MOST_PLACES = 500_000
RUNS_A_QUERY = 500


class Place(NamedTuple):
    """A run, or one of its posts."""

    run: str
    post: int = WHOLE_RUN


class PopulationFilter(RunFilter):
    experiment = django_filters.CharFilter("cells__experiment_id", label="An experiment's id")


FILTERS = tuple(name for name in PopulationFilter.base_filters if name != "project")


def runs_matching(project: Project, filters: Mapping[str, str]) -> QuerySet[Run]:
    """Applies the filters of the list of runs. One that is unknown or invalid is an error."""
    if unknown := [name for name in filters if name not in FILTERS]:
        raise ValidationError(f"{unknown[0]!r:.80} is not a filter. Choose from: {', '.join(FILTERS)}.")
    chosen = PopulationFilter({**filters, "project": project.slug}, Run.objects.all())
    if not chosen.is_valid():
        raise ValidationError([f"{name}: {errors[0]}" for name, errors in chosen.errors.items()])
    matching: QuerySet[Run] = chosen.qs
    return matching


def ended_runs(project: Project, filters: Mapping[str, str]) -> list[str]:
    """Returns the ids of the matching runs that have ended, as what is true of a live one may change."""
    ended = runs_matching(project, filters).filter(status=Status.CLOSED)
    if not (ids := sorted(set(ended.values_list("pk", flat=True)))):
        raise ValidationError(f"No run in project {project.slug} has ended and matches the filters.")
    return ids


def places_in(run_ids: Iterable[str], scope: str) -> list[Place]:
    """Returns the runs themselves, or their posts but for the runner's own and those that are withheld."""
    if scope == Scope.RUN:
        return [Place(run_id) for run_id in run_ids]
    places: list[Place] = []
    for some in batched(run_ids, RUNS_A_QUERY):
        boards = Board.objects.filter(pk__in=some).exclude(withheld="[]").values_list("pk", "withheld")
        withheld = {run_id: Withheld.from_text(text).seqs for run_id, text in boards}
        posts = Post.objects.filter(board_id__in=some).exclude(author=RUNNER)
        for run_id, number, seq in posts.values_list("board_id", "number", "seq"):
            if seq not in withheld.get(run_id, ()):
                places.append(Place(run_id, number))
        if len(places) > MOST_PLACES:
            raise ValidationError(f"These runs have more than {MOST_PLACES:,} posts. Narrow the filters.")
    if not places:
        raise ValidationError("These runs have no posts to read.")
    return sorted(places)
