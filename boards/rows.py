"""The SQL of the write path. It bypasses the ORM, which would cost more than the inserts themselves."""

from dataclasses import dataclass
from functools import cache
from itertools import batched, chain
from typing import Any

import orjson
from django.db import connection
from django.db.backends.utils import CursorWrapper

from boards import entry_types
from boards.chain import Record, Sealed, posted
from boards.models import Board
from boards.posts import Head, Posted
from boards.state import BoardState

ENTRY_COLUMNS = ("seq", "type", "member", "body", "hash", "texts")
# In the order of `Posted`'s fields.
POST_COLUMNS = (
    *("number", "author", "kind", "text", "at", "to", "re_number", "re_author"),
    *("cites", "round", "vote", "seq", "turn", "cut_off", "reused", "rewritten_by", "conflicting"),
)
MIRROR_COLUMNS = ("head_seq", "head_hash", "post_count", "closed", "withheld")


@dataclass(frozen=True, slots=True)
class Lock:
    head: Head
    epoch: int
    unrecorded_refusals: int


def entry_row(sealed: Sealed, record: Record) -> tuple[Any, ...]:
    texts = orjson.dumps(sealed.texts).decode()
    return (record.seq, record.type, record.member, sealed.body, sealed.hash, texts)


def post_row(post: Posted) -> tuple[Any, ...]:
    cites = " ".join(map(str, post.cites))
    return (
        *(post.number, post.author, post.kind, post.text, post.at, post.to, post.re_number, post.re_author),
        *(cites, post.round, post.vote, post.seq, post.turn, post.cut_off, post.reused, post.rewritten_by),
        post.conflicting,
    )


def mirror_row(state: BoardState) -> tuple[Any, ...]:
    return (state.head.seq, state.head.hash, state.post_count, state.closed, state.withheld.as_text())


def lock(board_id: str) -> Lock:
    # SQLite has no row locks, and needs none: its transactions begin IMMEDIATE.
    clause = " FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    query = "SELECT head_seq, head_hash, epoch, unrecorded_refusals FROM boards_board WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.execute(query + clause, [board_id])
        row = cursor.fetchone()
    if row is None:
        raise Board.DoesNotExist(f"There is no board {board_id!r}.")
    return Lock(Head(row[0], row[1]), row[2], row[3])


def store(board_id: str, entries: list[tuple[Sealed, Record]], state: BoardState, unrecorded: int) -> None:
    posts = [
        (board_id, *post_row(posted(record))) for _, record in entries if record.type == entry_types.POST
    ]
    with connection.cursor() as cursor:
        _insert(cursor, "boards_entry", ENTRY_COLUMNS, [(board_id, *entry_row(*entry)) for entry in entries])
        _insert(cursor, "boards_post", POST_COLUMNS, posts)
        cursor.execute(_UPDATE_BOARD, [*mirror_row(state), unrecorded, board_id])


def _insert(cursor: CursorWrapper, table: str, columns: tuple[str, ...], rows: list[tuple[Any, ...]]) -> None:
    """Many rows to a statement, as each statement hands the interpreter to other threads and waits for it."""
    for some in batched(rows, _ROWS_PER_INSERT):
        cursor.execute(_insert_sql(table, columns, len(some)), list(chain.from_iterable(some)))


@cache
def _insert_sql(table: str, columns: tuple[str, ...], rows: int) -> str:
    names, row = ", ".join(f'"{column}"' for column in columns), f"(%s{', %s' * len(columns)})"
    return f"INSERT INTO {table} (board_id, {names}) VALUES {', '.join([row] * rows)}"


_ROWS_PER_INSERT = 25
_UPDATE_BOARD = (
    f"UPDATE boards_board SET {', '.join(f'{column} = %s' for column in MIRROR_COLUMNS)}, "
    "unrecorded_refusals = %s WHERE id = %s"
)
