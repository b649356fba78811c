"""Who may be handed which post.

Every answer takes logarithmic time for each member that the reader is limited to, plus the size of the page.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import islice

from boards.posts import is_member
from boards.seating import Seating

OUTSIDERS = ""
"""People and the runner count as one source, which every member reads."""


@dataclass(frozen=True, slots=True)
class Delivery:
    numbers: list[int]
    cursor: int
    waiting: int


class Visibility:
    def __init__(self, seating: Seating, *, peers: bool) -> None:
        self.seating = seating
        self.authors: list[str] = []
        self.horizon: int | None = None
        """While members speak, the last post from before they began: they see nothing later."""
        self.muted: set[int] = set()
        """The posts that are handed to nobody."""
        self._peers = peers
        self._broadcasts: list[int] = []
        self._broadcasts_by: dict[str, list[int]] = defaultdict(list)
        self._mail_to: dict[str, list[int]] = defaultdict(list)
        self._mail_by: dict[tuple[str, str], list[int]] = defaultdict(list)
        """By source and recipient."""

    def add(self, author: str, to: str | None, round: int | None = None) -> None:
        self.authors.append(author)
        number = len(self.authors)
        source = author if is_member(author) else OUTSIDERS
        if round in self.seating.muted.get(author, ()):
            self.muted.add(number)
        elif to is None:
            self._broadcasts.append(number)
            self._broadcasts_by[source].append(number)
        elif to != author:
            self._mail_to[to].append(number)
            self._mail_by[source, to].append(number)

    def may_answer(self, author: str, number: int) -> bool:
        if not 1 <= number <= len(self.authors):
            return False
        if not is_member(author) or self.authors[number - 1] == author:
            return True
        return number <= self._end and self._count(author, number - 1, number) == 1

    def since(self, reader: str, cursor: int, limit: int | None) -> Delivery:
        end = max(cursor, self._end)
        available = self._count(reader, cursor, end)
        if limit == 0:
            return Delivery([], cursor, available)
        numbers = list(islice(self._numbers(reader, cursor, end), limit))
        waiting = available - len(numbers)
        return Delivery(numbers, numbers[-1] if waiting else end, waiting)

    @property
    def _end(self) -> int:
        return len(self.authors) if self.horizon is None else self.horizon

    def _feeds(self, reader: str) -> tuple[list[Sequence[int]], Sequence[int]]:
        """Returns the lists of posts that a reader draws on, and those of its own that are among them."""
        peers = self.seating.reads.get(reader, None if self._peers else ())
        if peers is None:
            return [self._broadcasts, self._mail_to.get(reader, ())], self._broadcasts_by.get(reader, ())
        sources = {OUTSIDERS, *peers} - {reader}
        broadcasts = [self._broadcasts_by.get(source, ()) for source in sources]
        return [*broadcasts, *(self._mail_by.get((source, reader), ()) for source in sources)], ()

    def _count(self, reader: str, after: int, end: int) -> int:
        feeds, own = self._feeds(reader)
        return sum(len(_within(feed, after, end)) for feed in feeds if feed) - len(_within(own, after, end))

    def _numbers(self, reader: str, after: int, end: int) -> Iterator[int]:
        feeds, _ = self._feeds(reader)
        unread = [map(feed.__getitem__, _within(feed, after, end)) for feed in feeds if feed]
        # Most boards have no mail, and merging one list would double the cost of a delivery.
        numbers = unread[0] if len(unread) == 1 else merge(*unread)
        return (number for number in numbers if self.authors[number - 1] != reader)


def _within(numbers: Sequence[int], after: int, end: int) -> range:
    return range(bisect_right(numbers, after), bisect_right(numbers, end))
