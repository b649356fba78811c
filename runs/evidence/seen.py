"""What a post's author had been handed when it wrote the post. What it cites is another fact."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.models import Entry
from boards.posts import Posted, post_id
from boards.reading import posts_of, records
from boards.spans import from_spans, merged
from runs.traces.entry_types import MODEL_CALL


@dataclass(frozen=True, slots=True)
class Seen:
    read: list[int]
    new: list[int]
    """Those first handed over in the latest delivery."""
    unread: list[int]
    """Earlier posts by others that it had not been handed, their mail included."""
    inferred: bool
    """Whether this was worked out from a traced prompt, where a board would have recorded it."""

    def as_json(self) -> dict[str, Any]:
        posts = {name: [*map(post_id, getattr(self, name))] for name in ("read", "new", "unread")}
        return {**posts, "inferred": True} if self.inferred else posts


def seen_before(run_id: str, post: Posted) -> Seen:
    # A meeting hands members their own posts too, which only the turn's prompt records.
    where = Q(member=post.author, type__in=(entry_types.DELIVERY, entry_types.TURN_STARTED), seq__lt=post.seq)
    batches: list[list[list[int]]] = []
    for record in records(run_id, where):
        spans = record.data.get("prompt", record.data).get("posts")
        if spans and [spans] != batches[-1:]:
            batches.append(spans)
    earlier = set(from_spans(merged([span for batch in batches[:-1] for span in batch])))
    new = [number for number in from_spans(batches[-1]) if number not in earlier] if batches else []
    read = earlier.union(new)
    others = posts_of(run_id).filter(number__lt=post.number).exclude(author=post.author)
    unread = [number for number in others.values_list("number", flat=True) if number not in read]
    is_traced = Entry.objects.filter(board_id=run_id, type=MODEL_CALL).exists()
    return Seen(sorted(read), new, unread, is_traced)
