"""Prepares an entry's texts for the record, so that nothing is stored twice and nothing withheld returns."""

from collections import OrderedDict

from boards.text import storable
from runs.traces import copies
from runs.traces.copies import Earlier, Piece
from runs.traces.entry_types import text_number
from runs.traces.hidden import Hidden
from runs.traces.spoken import Posts

SHORTEST_KEPT = 400
"""A shorter text is not worth copying from."""
MOST_KEPT_CHARS = 32_000_000

type Lineage = tuple[str, ...]
"""What a text is, such as ann's prompt. The last text of the same lineage is the likeliest to repeat."""


class Texts:
    def __init__(self, posts: Posts) -> None:
        self.hidden = Hidden()
        self.kept_chars = 0
        self._posts = posts
        self._latest: OrderedDict[Lineage, Earlier] = OrderedDict()

    def to_store(self, seq: int, name: str, text: str, lineage: Lineage) -> tuple[str, list[Piece] | None]:
        """Returns what to store of one text of entry `seq`, and its pieces if that is not all of it."""
        text, posts = storable(text), self._posts
        if self.hidden:
            text = self.hidden.removed_from(text)
        taken: list[copies.Stretch] = []
        if len(text) >= SHORTEST_KEPT and name != "span":
            # An agent's first prompt is likely to repeat another's.
            anybodys = lineage[:1]
            if earlier := self._latest.get(lineage) or self._latest.get(anybodys):
                taken = copies.quotes_in(text, posts.quotable_in(text, earlier.post_count), taken)
                taken = copies.copies_in(text, earlier, seq, taken)
            self._keep(Earlier(text, seq, text_number(name), len(posts.all)), lineage, anybodys)
        taken = copies.quotes_in(text, posts.quotable_in(text), taken)
        return copies.shortened(text, taken) if taken else (text, None)

    def _keep(self, text: Earlier, *lineages: Lineage) -> None:
        for lineage in lineages:
            replaced = self._latest.pop(lineage, None)
            self.kept_chars += len(text.text) - (len(replaced.text) if replaced else 0)
            self._latest[lineage] = text
        while self.kept_chars > MOST_KEPT_CHARS and len(self._latest) > len(lineages):
            self.kept_chars -= len(self._latest.popitem(last=False)[1].text)
