"""The context of `review/discussion.html` and `review/labels.html`, for a run or one of its posts."""

from itertools import groupby
from typing import Any

from runs.access import Person, is_shared
from runs.models import Run
from runs.review.comments import comments_in
from runs.review.labels import labellings_in, labels_of
from runs.review.models import MAX_COMMENT_CHARS, MAX_NOTE_CHARS, Item
from runs.review.notes import threads


def review_context(run: Run, post: int, user: Person) -> dict[str, Any]:
    if is_shared(run):
        return {}
    labellings = list(labellings_in(run, user).filter(post=post).order_by("label_id", "id"))
    open_items = Item.objects.filter(run=run, queue__closed_at=None)
    return {
        "discussion": threads(comments_in(run).filter(post=post)),
        "applied": [(label, list(uses)) for label, uses in groupby(labellings, lambda each: each.label)],
        "offered": labels_of(run.project).select_related("label_set"),
        "sealed": open_items.exists(),
        "max_note_chars": MAX_NOTE_CHARS,
        "max_comment_chars": MAX_COMMENT_CHARS,
    }
