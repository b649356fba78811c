"""Loads what a scan reads. It all comes through `boards.reading`, so withheld text is never among it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from boards.models import Post
from boards.posts import Posted
from boards.reading import shown_by_id
from runs.models import Run
from runs.record.results import gold_of, spelled
from runs.review.quoting import mark_now
from runs.scans.models import Result

POSTS_OF_CONTEXT = 30
"""The most that a model is shown before a post which it judges."""


@dataclass(frozen=True, slots=True)
class Material:
    result: Result
    withheld_mark: int
    goal: str
    gold: str | None
    posts: Sequence[Posted]
    """The run's posts, or the one to be judged after any that led up to it."""


def load(results: Sequence[Result], *, context: int = 0, with_gold: bool = False) -> list[Material]:
    runs = Run.objects.filter(pk__in={result.run_id for result in results})
    # The marks are read first, so a withholding that races with this hides the reasons that come of it.
    marks = dict(runs.values_list("pk", mark_now("board")))
    goals = dict(runs.values_list("pk", "goal"))
    golds = {run.id: _gold(run) for run in runs.select_related("board")} if with_gold else {}
    wanted = Q(board_id__in=[result.run_id for result in results if not result.post])
    for result in results:
        if result.post:
            wanted |= Q(board_id=result.run_id, number__range=(result.post - context, result.post))
    posts = defaultdict(list)
    for _, run_id, post in shown_by_id(Post.objects.filter(wanted).order_by("board_id", "number")):
        posts[run_id].append(post)

    def posts_for(result: Result) -> list[Posted]:
        first, last = result.post - context, result.post
        return [post for post in posts[result.run_id] if not last or first <= post.number <= last]

    return [
        Material(each, marks[each.run_id], goals[each.run_id], golds.get(each.run_id), posts_for(each))
        for each in results
    ]


def _gold(run: Run) -> str | None:
    gold = gold_of(run)
    return gold and spelled(run, gold)
