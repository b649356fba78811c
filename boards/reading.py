"""Reads the record. Everything that is shown to anyone comes through here, so withholding applies."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db import connection
from django.db.models import Q, QuerySet

from boards.chain import Record, Sealed
from boards.masking import NOTHING, Withheld
from boards.models import Board, Entry, Post
from boards.posts import Page, Posted, post_number
from boards.rows import POST_COLUMNS
from boards.text import quoted

_CHUNK = 2000
_CITES = POST_COLUMNS.index("cites")
_ENTRIES_AFTER = (
    "SELECT seq, body, hash, texts FROM boards_entry WHERE board_id = %s AND seq > %s ORDER BY seq LIMIT %s"
)
_BETWEEN = (
    f"SELECT {', '.join(f'"{column}"' for column in POST_COLUMNS)} FROM boards_post "
    "WHERE board_id = %s AND number BETWEEN %s AND %s ORDER BY number"
)


class CursorError(ValueError):
    """A cursor or limit that cannot be served. Starting over would repeat posts, so it is an error."""


def read_cursor(cursor: object, post_count: int) -> int:
    """A cursor is the number of the last post passed. A post's id will do too; none means the start."""
    number = cursor
    if cursor in (None, "", "0"):
        number = 0
    elif isinstance(cursor, str):
        number = post_number(cursor) or post_number(f"p{cursor}")
    if type(number) is not int or number < 0:
        raise CursorError(f"The cursor {quoted(cursor)} is malformed. Pass back the one from your last read.")
    if number > post_count:
        raise CursorError(f"The cursor {number} is past the end of this board.")
    return number


def read_limit(limit: object) -> int | None:
    if limit is None or (type(limit) is int and limit >= 0):
        return limit
    raise CursorError(f"The limit {quoted(limit)} is malformed. Give a whole number, 0 or more.")


def withheld_in(board_id: str) -> Withheld:
    with connection.cursor() as cursor:
        cursor.execute("SELECT withheld FROM boards_board WHERE id = %s", [board_id])
        return Withheld.from_text(cursor.fetchone()[0])


def withheld_seqs(board_id: str) -> set[int]:
    """The entries whose named texts are withheld."""
    return set(withheld_in(board_id).seqs)


def format_of(board_id: str) -> int:
    return int(next(unmasked_records(board_id, Q(seq=1))).data["format"])


def posts_of(board_id: str) -> QuerySet[Post]:
    return Post.objects.filter(board_id=board_id).order_by("number")


def shown(board_id: str, posts: QuerySet[Post]) -> list[Posted]:
    """Any selection from `posts_of(board_id)`, ready to show."""
    return _masked(board_id, list(posts.values_list(*POST_COLUMNS)))


def posts_between(board_id: str, first: int, last: int) -> list[Posted]:
    """Every live frame and delivery comes this way, and the ORM would cost ten times the query."""
    with connection.cursor() as cursor:
        cursor.execute(_BETWEEN, [board_id, first, last])
        return _masked(board_id, cursor.fetchall())


def shown_by_id(posts: QuerySet[Post]) -> list[tuple[int, str, Posted]]:
    """A selection from any number of boards, as `(row id, board id, post)`."""
    rows = list(posts.values_list("id", "board_id", *POST_COLUMNS))
    boards = Board.objects.filter(pk__in={row[1] for row in rows}).exclude(withheld="[]")
    withheld = {id: Withheld.from_text(text) for id, text in boards.values_list("id", "withheld")}
    return [(row[0], row[1], _posted(row[2:], withheld.get(row[1], NOTHING))) for row in rows]


def all_posts(board_id: str) -> list[Posted]:
    return shown(board_id, posts_of(board_id))


def posts_numbered(board_id: str, ascending: list[int]) -> list[Posted]:
    if not ascending:
        return []
    if len(ascending) * 4 < ascending[-1] - ascending[0]:
        return shown(board_id, posts_of(board_id).filter(number__in=ascending))
    wanted = set(ascending)
    return [post for post in posts_between(board_id, ascending[0], ascending[-1]) if post.number in wanted]


def page_of_all(board_id: str, cursor: object = None, limit: object = None) -> Page:
    """What a person sees: every post, mail included."""
    post_count = Board.objects.values_list("post_count", flat=True).get(pk=board_id)
    after, most = read_cursor(cursor, post_count), read_limit(limit)
    last = post_count if most is None else min(post_count, after + most)
    return Page(posts_between(board_id, after + 1, last), last, post_count - last)


def records(board_id: str, where: Q | None = None, *, after: int = 0) -> Iterator[Record]:
    """Entries in order, in bounded memory. `where` may test `type`, `member` and `seq`."""
    withheld = withheld_in(board_id)
    yield from map(withheld.mask, unmasked_records(board_id, where, after=after))


def unmasked_records(board_id: str, where: Q | None = None, *, after: int = 0) -> Iterator[Record]:
    """Entries with all that is withheld of them still in place: never show these."""
    return (sealed.open() for _, sealed in sealed_entries(board_id, where, after=after))


def votes_cast(board_id: str, posts: QuerySet[Post]) -> list[Posted]:
    """A selection from `posts_of(board_id)` with only who voted for what, and when. No text is read."""
    rows = list(posts.values_list("number", "author", "kind", "round", "vote", "seq"))
    withheld = withheld_in(board_id)
    return [
        Posted(number, author, kind, "", round=round, vote=withheld.mask_vote(seq, vote), seq=seq)
        for number, author, kind, round, vote, seq in rows
    ]


def sealed_entries(board_id: str, where: Q | None = None, *, after: int = 0) -> Iterator[tuple[int, Sealed]]:
    """Entries as stored, withheld texts included: never show these."""
    if where is None:
        rows = _entries_after(board_id, after)
    else:
        rows = in_chunks(
            Entry.objects.filter(where, board_id=board_id), ("seq", "body", "hash", "texts"), after
        )
    for seq, body, hash, texts in rows:
        yield seq, Sealed(body, hash, orjson.loads(texts))


def _entries_after(board_id: str, after: int) -> Iterator[tuple[Any, ...]]:
    """For a short run, the ORM would take longer to build this query than to read the whole record."""
    while True:
        with connection.cursor() as cursor:
            cursor.execute(_ENTRIES_AFTER, [board_id, after, _CHUNK])
            chunk = cursor.fetchall()
        yield from chunk
        if len(chunk) < _CHUNK:
            return
        after = chunk[-1][0]


def in_chunks(rows: QuerySet[Any], columns: tuple[str, ...], after: int = 0) -> Iterator[tuple[Any, ...]]:
    """Pages by the first column, so that no database cursor stays open while the caller works."""
    ordered = rows.order_by(columns[0]).values_list(*columns)
    while True:
        chunk = list(ordered.filter(**{f"{columns[0]}__gt": after})[:_CHUNK])
        yield from chunk
        if len(chunk) < _CHUNK:
            return
        after = chunk[-1][0]


def _masked(board_id: str, rows: list[tuple[Any, ...]]) -> list[Posted]:
    # Read after the posts, so that a withholding which races with this read still applies.
    withheld = withheld_in(board_id) if rows else NOTHING
    return [_posted(row, withheld) for row in rows]


def _posted(row: tuple[Any, ...], withheld: Withheld) -> Posted:
    post = Posted(*row)
    post.cites = tuple(map(int, row[_CITES].split())) if row[_CITES] else ()
    return withheld.mask_post(post)
