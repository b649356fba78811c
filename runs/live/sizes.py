"""Keeps one read within a size, however long a run's posts are."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from django.db.models.functions import Length

from boards.reading import posts_of
from runs.models import Run


def how_many_fit(run: Run, numbers: Sequence[int], chars: int) -> int:
    """Returns how many of these posts, from the first, have at most that much text between them."""
    # Another tool's log is stored under no cap.
    is_capped = run.has_spec and not run.imported
    if not numbers or (is_capped and len(numbers) * run.spec.caps.max_post_chars <= chars):
        return len(numbers)
    posts = posts_of(run.id)
    posts = (
        posts.filter(number__range=(numbers[0], numbers[-1]))
        if isinstance(numbers, range)
        else posts.filter(number__in=numbers)
    )
    return count_within(posts.values_list(Length("text"), flat=True), chars)


def count_within(sizes: Iterable[int], total: int) -> int:
    """Returns how many items, from the first, fit in the total. That is at least one, however large it is."""
    return max(1, bisect_right(list(accumulate(sizes)), total))
