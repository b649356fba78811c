"""What sockets are sent, encoded once for everyone who is at the same place."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import orjson

from boards.posts import Posted
from boards.reading import posts_numbered
from runs.kit.cards import render_posts
from runs.live.marks import Mark
from runs.live.sizes import how_many_fit
from runs.models import Run, SharedRun

MAX_FRAME_BYTES = 1_000_000
USUAL_FRAME_BYTES = 256 * 1024
READ_POSTS = 1000
READ_CHARS = 500_000
"""A viewer that stops reading keeps the rest of one read in memory."""
# A character takes at most six bytes of JSON, so a post of this length always fits a frame.
LONGEST_TEXT = 100_000
# A page that is further behind fetches what it needs.
MOST_RENDERED = 25


class View(Enum):
    PLAIN = auto()
    PAGE = auto()
    SHARED = auto()
    SHARED_PAGE = auto()


PLAIN_VIEWS = (View.PLAIN, View.SHARED)


@dataclass(frozen=True, slots=True)
class Frame:
    text: str
    size: int
    cursor: int


def viewer_frames(run: Run, view: View, after: int, mark: Mark) -> list[Frame]:
    """The next stretch of posts after a cursor. There is always a frame, though it may hold no post."""
    numbers = range(after + 1, min(mark.post_count, after + READ_POSTS) + 1)
    posts = posts_numbered(run.id, list(numbers[: how_many_fit(run, numbers, READ_CHARS)]))
    cursor = after + len(posts)
    shared = SharedRun.objects.get(pk=run.id) if view in (View.SHARED, View.SHARED_PAGE) else None
    posts = shared.shown(posts) if shared else posts
    extras: dict[str, Any] = {"closed": True} if mark.closed and cursor == mark.post_count else {}
    frames = frames_of(posts, cursor, extras)
    if view in PLAIN_VIEWS or len(frames) > 1 or not 0 < len(posts) <= MOST_RENDERED:
        return frames
    shown = shared or Run.objects.get(pk=run.id)
    rendered = frames_of(posts, cursor, {**extras, "html": render_posts(shown, posts)})
    return rendered if rendered[0].size <= MAX_FRAME_BYTES else frames


def frames_of(posts: Sequence[Posted], cursor: int, extras: dict[str, Any]) -> list[Frame]:
    """The last frame carries `cursor` and `extras`."""
    frames: list[Frame] = []
    held: list[bytes] = []
    size = last = 0
    for post in posts:
        encoded = encode_post(post)
        if held and size + len(encoded) > USUAL_FRAME_BYTES:
            frames.append(_frame(held, last, {}))
            held, size = [], 0
        held.append(encoded)
        size, last = size + len(encoded), post.number
    return [*frames, _frame(held, cursor, extras)]


def encode_post(post: Posted) -> bytes:
    shown = post.as_json()
    if len(post.text) > LONGEST_TEXT:
        shown |= {"text": post.text[:LONGEST_TEXT], "truncated": True}
    return orjson.dumps(shown)


def _frame(posts: list[bytes], cursor: int, extras: dict[str, Any]) -> Frame:
    listed = orjson.Fragment(b"[%b]" % b",".join(posts))
    encoded = orjson.dumps({"posts": listed, "cursor": cursor, **extras})
    return Frame(encoded.decode(), len(encoded), cursor)
