"""What a question is likely to cost."""

import math
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from django.db.models import Count, Sum
from django.db.models.functions import Length

from boards.models import Post
from runs.engine.estimates import CHARACTERS_A_TOKEN, Estimate, as_range, estimate_call, reply_tokens
from runs.models import Run
from runs.review.population import RUNS_A_QUERY, Place
from runs.scans.material import POSTS_OF_CONTEXT, Material
from runs.scans.prompts import CHARS_ROUND_A_POST
from runs.spec.members import ModelChoice


def estimate(places: Sequence[Place], model: ModelChoice, system: str, part_chars: int) -> dict[str, Any]:
    """The low end has short replies. The high end has long ones, and asks once more for each."""
    calls = characters = 0
    for goal, posts in _lengths(places, part_chars):
        parts = max(1, math.ceil(posts / part_chars))
        calls += parts
        characters += posts + parts * (goal + len(system))
    read = characters // max(calls, 1) // CHARACTERS_A_TOKEN
    low = estimate_call(model, read, reply_tokens(model, long=False)).times(calls)
    high = estimate_call(model, read, reply_tokens(model, long=True)).times(2 * calls)
    return {"model_calls": calls, "estimate": as_range(low, high)}


def least_for(material: Material, model: ModelChoice, part_chars: int) -> Estimate:
    """Returns what it costs for the model only to read this."""
    characters = sum(len(post.text) for post in material.posts)
    if material.result.post:
        characters = max(min(characters, part_chars), len(material.posts[-1].text))
    return estimate_call(model, characters // CHARACTERS_A_TOKEN, 0)


def _lengths(places: Sequence[Place], part_chars: int) -> Iterator[tuple[int, int]]:
    """Yields the characters of the goal and of the posts for each place. A run's posts count as all alike."""
    for some in batched(places, RUNS_A_QUERY):
        ids = {place.run for place in some}
        goals = dict(Run.objects.filter(pk__in=ids).values_list("pk", Length("goal")))
        by_run = Post.objects.filter(board_id__in=ids).order_by().values_list("board_id")
        sizes = {
            run: (count, chars)
            for run, count, chars in by_run.annotate(Count("pk"), chars=Sum(Length("text")))
        }
        for place in some:
            count, chars = sizes.get(place.run, (0, 0))
            chars += count * CHARS_ROUND_A_POST
            if place.post:
                each = chars // count
                chars = max(each, min(each * min(place.post, POSTS_OF_CONTEXT + 1), part_chars))
            yield goals[place.run], chars
