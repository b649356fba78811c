"""Comments and labels, gathered for showing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Q, QuerySet

from runs.access import is_shared
from runs.kit.notes import Notes
from runs.models import Run
from runs.review.models import Comment, Labelling, carried, labellings_named


def notes_in(run: Run, which: Q) -> dict[int, Notes]:
    """By post number. A share link shows the run, and nothing that people have said of it."""
    notes: dict[int, Notes] = defaultdict(Notes)
    if is_shared(run):
        return {}
    labelled = carried().filter(which, run_id=run.id).order_by("label_id")
    for post, name in labelled.values_list("post", "label__name").distinct():
        notes[post].labels.append(name)
    comments = Comment.objects.filter(which, run_id=run.id).exclude(text="").order_by()
    for post, count in comments.values_list("post").annotate(Count("id")):
        notes[post].comments = count
    return dict(notes)


def labels_by_run(run_ids: Iterable[str]) -> dict[str, list[str]]:
    """Those on each run or on any of its posts."""
    found = defaultdict(list)
    labelled = carried().filter(run_id__in=run_ids).order_by("label_id")
    for run_id, name in labelled.values_list("run_id", "label__name").distinct():
        found[run_id].append(name)
    return found


def threads(comments: Iterable[Comment]) -> list[list[Comment]]:
    grouped = defaultdict(list)
    for comment in comments:
        grouped[comment.thread_id or comment.pk].append(comment)
    return list(grouped.values())


def runs_labelled(name: str) -> QuerySet[Labelling, Any]:
    return labellings_named(name).values("run_id")
