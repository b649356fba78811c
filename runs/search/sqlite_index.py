"""FTS5. A trigger indexes posts a batch at a time, since a write to the index at every append is slow.

The few posts since the last batch are always candidates, so a post is found as soon as it is stored.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from boards.models import Post
from boards.posts import KINDS
from runs.search.query import Term, words_of
from runs.search.scope import Scope

BATCH = 512
_FETCH = 32
# Stands for the project of a post that was indexed before its run's row was written.
_UNKNOWN_PROJECT = 0

_TABLES = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_posts "
    "USING fts5(text, scope, content='', columnsize=0, tokenize='ascii')",
    "CREATE TABLE IF NOT EXISTS search_indexed AS SELECT 0 AS upto",
)
_CATCH_UP = (
    f"""INSERT INTO search_posts (rowid, text, scope)
        SELECT post.id, search_words(post.text), 'project' || coalesce(run.project_id, {_UNKNOWN_PROJECT})
            || ' run' || hex(post.board_id) || ' by' || hex(post.author) || ' kind' || post.kind
        FROM boards_post post LEFT JOIN runs_run run USING (board_id)
        WHERE post.id > (SELECT upto FROM search_indexed) ORDER BY post.id""",
    "UPDATE search_indexed SET upto = (SELECT coalesce(max(id), 0) FROM boards_post)",
)
_TRIGGER = (
    f"CREATE TRIGGER IF NOT EXISTS search_new_posts AFTER INSERT ON boards_post WHEN NEW.id % {BATCH} = 0 "
    f"BEGIN {'; '.join(_CATCH_UP)}; END"
)
_MATCHES = "SELECT rowid FROM search_posts WHERE search_posts MATCH %s AND rowid < %s ORDER BY rowid DESC"


def register_function(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("search_words", 1, _indexed_form, deterministic=True)


def lift_trigger(**signal: Any) -> None:
    """A migration cannot remake a table while a trigger on another names it."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("DROP TRIGGER IF EXISTS search_new_posts")


def install() -> None:
    if not {"boards_post", "runs_run"} <= set(connection.introspection.table_names()):
        return
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in _TABLES:
            cursor.execute(statement)
        # After `flush`, ids start again.
        if not Post.objects.exists():
            cursor.execute("INSERT INTO search_posts (search_posts) VALUES ('delete-all')")
        for statement in (*_CATCH_UP, _TRIGGER):
            cursor.execute(statement)


def matching_ids(terms: Sequence[Term], scope: Scope, before: int) -> Iterator[int] | None:
    query = _query(terms, scope)
    return _newest_first(query, before) if query else None


def _newest_first(query: str, before: int) -> Iterator[int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT upto FROM search_indexed")
        indexed = cursor.fetchone()[0]
        yield from range(before - 1, indexed, -1)
        cursor.execute(_MATCHES, [query, min(before, indexed + 1)])
        while rows := cursor.fetchmany(_FETCH):
            yield from (id for (id,) in rows)


def _indexed_form(text: str) -> str:
    """The tokenizer splits and folds ASCII only, so all else is done here, just as for a query."""
    return text if text.isascii() else " ".join(words_of(text)).lower()


def _query(terms: Sequence[Term], scope: Scope) -> str:
    parts = [f'text: "{" ".join(term.words).lower()}"{"*" * term.prefix}' for term in terms]
    choices = (
        [f"project{id}" for id in (*scope.projects, _UNKNOWN_PROJECT) if scope.projects],
        [f"run{id.encode().hex()}" for id in scope.runs],
        [f"by{author.encode().hex()}" for author in scope.authors],
        [f"kind{scope.kind}"] if scope.kind in KINDS else [],
    )
    return " AND ".join(parts + [f"({' OR '.join(marks)})" for marks in choices if marks])
