"""A GIN index on each post's tsvector. PostgreSQL keeps it current.

GIN gives its matches all at once and in no order. So each vector also names its stretch of ids, and a search
asks for a few stretches at a time, newest first, until it has enough.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from django.db import connection, transaction

from runs.search.query import ALPHABET, SPACED_WORD, Term
from runs.search.scope import Scope

STRETCH = 4096
MOST_STRETCHES = 16
# A tsvector holds 1 MB at most. A longer post gets one mark instead, and is a candidate for every query.
_LONGEST = 100_000
# Signs become spaces, or the parser would keep paths and addresses as single words.
_VECTOR = f"""(
    CASE WHEN length(text) > {_LONGEST} THEN '_long'::tsvector
    ELSE to_tsvector('simple', regexp_replace(text, '[^{ALPHABET}]+', ' ', 'g')) END
    || array_to_tsvector(ARRAY['_' || (id / {STRETCH})::text])
)"""
# Every search reads the list of pending entries, so it is kept short.
_INDEX = (
    f"CREATE INDEX IF NOT EXISTS search_posts ON boards_post USING gin ({_VECTOR}) "
    "WITH (gin_pending_list_limit = 512)"
)
_MATCHES = f"""
    WITH found AS MATERIALIZED (
        SELECT id, board_id, author, kind FROM boards_post
        WHERE {_VECTOR} @@ ((to_tsquery('simple', %(words)s) || '_long'::tsquery) && %(stretches)s::tsquery)
    )
    SELECT id FROM found WHERE id < %(before)s AND %(kind)s IN ('', kind)
"""


def install() -> None:
    if "boards_post" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute(_INDEX)


def matching_ids(terms: Sequence[Term], scope: Scope, before: int) -> Iterator[int] | None:
    # Not as phrases: a tsvector forgets the places of a word that occurs often or late.
    words = [
        f"{word}:*" if term.prefix and word == term.words[-1] else word
        for term in terms
        for word in filter(SPACED_WORD.match, term.words)
    ]
    return _newest_first(" & ".join(words), scope, before) if words else None


def _newest_first(words: str, scope: Scope, before: int) -> Iterator[int]:
    last, count = before // STRETCH, 1
    while last >= 0:
        yield from _within(range(max(0, last - count + 1), last + 1), words, scope, before)
        last, count = last - count, min(count * 4, MOST_STRETCHES)


def _within(stretches: range, words: str, scope: Scope, before: int) -> list[int]:
    query = _MATCHES
    if scope.authors:
        query += " AND author = ANY(%(authors)s)"
    if scope.runs:
        query += " AND board_id = ANY(%(runs)s)"
    elif scope.projects:
        query += " AND board_id IN (SELECT board_id FROM runs_run WHERE project_id = ANY(%(projects)s))"
    marks = " | ".join(f"_{number}" for number in stretches)
    with transaction.atomic(), connection.cursor() as cursor:
        # The planner underrates what a vector costs to compute, and would rather scan than use the index.
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        cursor.execute(query, {**asdict(scope), "words": words, "stretches": marks, "before": before})
        return sorted((id for (id,) in cursor.fetchall()), reverse=True)
