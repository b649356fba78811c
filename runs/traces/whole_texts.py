"""Gives an entry's texts whole again, following their references. What is withheld stays so."""

from dataclasses import replace

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.reading import posts_numbered, records
from runs.traces import copies
from runs.traces.copies import Piece
from runs.traces.entry_types import text_name

LONGEST_TEXT = 64_000_000
_ENTRIES_A_READ = 500

type Place = tuple[int, str]
"""An entry's `seq`, and the name of one of its texts."""


def with_whole_texts(run_id: str, record: Record) -> Record:
    """Returns the entry with its texts restored, and so without the list of their pieces."""
    if record.withheld or "pieces" not in record.data:
        return record
    restorer = _Restorer(run_id, record)
    try:
        whole = {name: restorer.whole(name) for name in record.texts}
    except (LookupError, TypeError, ValueError):
        # A chain from another server may hold any entry.
        return record
    data = {name: value for name, value in record.data.items() if name != "pieces"}
    return replace(record, data=data, texts=whole)


class _Restorer:
    """A text copies from one earlier text at most, so its sources form a line, which is walked in a loop."""

    def __init__(self, run_id: str, record: Record) -> None:
        self._run_id, self._record = run_id, record
        self._entries = {record.seq: record}

    def whole(self, name: str) -> str:
        line: list[Place] = [(self._record.seq, name)]
        while source := self._source_of(line[-1], line):
            line.append(source)
        quoted = {piece["post"] for place in line for piece in self._pieces(place) if "post" in piece}
        shown = posts_numbered(self._run_id, sorted(quoted))
        posts = {post.number: post.text for post in shown if not post.withheld}
        text = ""
        for place in reversed(line):
            entry, pieces = self._entry(place[0]), self._pieces(place)
            if sum(piece["chars"] for piece in pieces) > LONGEST_TEXT:
                raise ValueError("The pieces claim more text than a request can hold.")
            stored = None if entry.withheld else entry.texts[place[1]]
            text = copies.restored(stored, pieces, posts, text) if pieces else stored or ""
        return copies.readable(text)

    def _source_of(self, place: Place, line: list[Place]) -> Place | None:
        copied = next((piece for piece in self._pieces(place) if "back" in piece), None)
        if copied is None:
            return None
        source = place[0] - copied["back"], text_name(copied["text"])
        # Within one entry, a text may copy from another that was stored before it.
        if copied["back"] < 0 or (not copied["back"] and source in line):
            raise ValueError("The references go round in a circle.")
        return source

    def _pieces(self, place: Place) -> list[Piece]:
        pieces: list[Piece] = self._entry(place[0]).data.get("pieces", {}).get(place[1], [])
        return pieces

    def _entry(self, seq: int) -> Record:
        if seq not in self._entries:
            nearby = records(
                self._run_id, Q(seq__range=(seq - _ENTRIES_A_READ, seq)) & ~Q(type=entry_types.POST)
            )
            self._entries |= {record.seq: record for record in nearby}
        return self._entries[seq]
