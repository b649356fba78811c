"""Checks a chain, and that every row which the pages show agrees with it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import orjson

from boards import entry_types
from boards.chain import BrokenChain, Record, Sealed, checked, posted
from boards.models import Board, Entry, Post
from boards.posts import Head, post_id
from boards.reading import in_chunks
from boards.rows import ENTRY_COLUMNS, MIRROR_COLUMNS, POST_COLUMNS, entry_row, mirror_row, post_row
from boards.state import BoardState
from boards.text import quoted

HASH_DIGITS = 64
# As many as the pages show of a head.
FEWEST_DIGITS = 12


@dataclass(frozen=True, slots=True)
class Verdict:
    head: Head | None = None
    problem: str | None = None
    seq: int | None = None
    """The first entry at fault."""
    after_saved_head: int | None = None
    """How many entries follow the saved head, where one was given."""
    digits_compared: int = HASH_DIGITS
    """Fewer if the saved head was shortened."""

    @property
    def ok(self) -> bool:
        return self.problem is None

    def sentence(self) -> str:
        if self.problem or self.head is None:
            return f"Failed. {self.problem}"
        later = self.after_saved_head
        saved = {None: "", 0: " It is the saved head."}.get(
            later, f" The saved head is in the chain; entries after it: {later}."
        )
        if self.digits_compared < HASH_DIGITS:
            saved += f" Only its first {self.digits_compared} digits were given, which proves less than all."
        return f"Verified {self.head.seq:,} entries, to head {self.head.hash}.{saved}"

    def as_json(self) -> dict[str, Any]:
        head = self.head and self.head.as_json()
        found = {"problem": self.problem, "seq": self.seq, "after_saved_head": self.after_saved_head}
        return {"ok": self.ok, "head": head, **found}


def saved_head_problem(saved_head: str) -> str | None:
    """Why it cannot be compared with a head. A slip in copying it says nothing about the record."""
    digits = _digits(saved_head)
    if re.fullmatch(f"[0-9a-f]{{{FEWEST_DIGITS},{HASH_DIGITS}}}", digits):
        return None
    return (
        f"{quoted(saved_head)} is not a head, so nothing was compared. "
        f"Give its {HASH_DIGITS} hexadecimal digits, or at least the first {FEWEST_DIGITS}."
    )


def is_saved_head(hash: str, saved_head: str) -> bool:
    return hash.startswith(_digits(saved_head))


def digits_in(saved_head: str) -> int:
    return len(_digits(saved_head))


def _digits(saved_head: str) -> str:
    """Without the ellipsis that follows a shortened head."""
    return saved_head.strip().rstrip(".…").lower()


def verdict_on(records: Iterable[Record], saved_head: str | None = None) -> Verdict:
    """Reads `records`, such as those of `checked`, to their end or their first `BrokenChain`."""
    head, saved_seq = None, None
    try:
        for record in records:
            head = Head(record.seq, record.hash)
            if saved_head and is_saved_head(record.hash, saved_head):
                saved_seq = record.seq
    except BrokenChain as broken:
        return Verdict(problem=str(broken), seq=broken.seq)
    if saved_head is None:
        return Verdict(head)
    if problem := saved_head_problem(saved_head):
        return Verdict(head, problem)
    if saved_seq is None or head is None:
        return Verdict(
            head, "The saved head is not in this chain: it was cut short, rebuilt, or is another's."
        )
    return Verdict(head, after_saved_head=head.seq - saved_seq, digits_compared=digits_in(saved_head))


def verify_board(board_id: str, saved_head: str | None = None) -> Verdict:
    return verdict_on(stored_records(board_id), saved_head)


def stored_records(board_id: str, at_end: Callable[[BoardState], None] | None = None) -> Iterator[Record]:
    """Like `checked`, but it also holds each row against the hashed bytes. Safe on a live board."""
    mirror = Board.objects.values_list(*MIRROR_COLUMNS).get(pk=board_id)
    posts = in_chunks(Post.objects.filter(board_id=board_id), POST_COLUMNS, after=-1)
    current: list[Any] = []
    state = None
    for record in checked(_sealed(board_id, mirror[0], current)):
        row, sealed = current
        try:
            state = state or BoardState(record)
            _check_rows(board_id, record, state, row == entry_row(sealed, record), posts)
            state.apply(record)
        except (KeyError, TypeError, ValueError) as error:
            raise BrokenChain(record.seq, "is not a readable entry") from error
        yield record
    assert state is not None
    _check_end(board_id, state, mirror)
    if at_end:
        at_end(state)


def _sealed(board_id: str, head_seq: int, current: list[Any]) -> Iterator[Sealed]:
    rows = in_chunks(Entry.objects.filter(board_id=board_id), ENTRY_COLUMNS, after=-1)
    for seq, row in enumerate(takewhile(lambda row: row[0] <= head_seq, rows), start=1):
        *_, body, hash, texts = row
        try:
            sealed = Sealed(body, hash, orjson.loads(texts))
        except ValueError as error:
            raise BrokenChain(seq, "has unreadable texts") from error
        current[:] = row, sealed
        yield sealed


def _check_rows(board_id: str, record: Record, state: BoardState, same: bool, posts: Iterator[Any]) -> None:
    if not same:
        raise BrokenChain(record.seq, "is stored with columns that differ from its hashed bytes")
    if record.type == entry_types.OPENED and record.data["board"] != board_id:
        raise BrokenChain(record.seq, "belongs to another board")
    if record.type == entry_types.POST:
        expected = post_id(state.post_count + 1)
        post = posted(record)
        if post.id != expected or next(posts, None) != post_row(post):
            raise BrokenChain(record.seq, f"differs from the stored post {expected}")


def _check_end(board_id: str, state: BoardState, mirror: tuple[Any, ...]) -> None:
    if state.head.seq < mirror[0]:
        raise BrokenChain(state.head.seq + 1, "is missing")
    if mirror != mirror_row(state):
        raise BrokenChain(state.head.seq, "differs from the board's own summary of its chain")
    # A live board grows during the check, so strays are judged against its head in the same query.
    for model, column, end in ((Entry, "seq", "head_seq"), (Post, "number", "post_count")):
        limit = Board.objects.filter(pk=board_id).values(end)
        if model.objects.filter(board_id=board_id, **{f"{column}__gt": limit}).exists():
            raise BrokenChain(state.head.seq + 1, f"is a stored {model._meta.verbose_name} outside the chain")
