"""Stores a text as its new words, with references for the rest.

Each prompt repeats the conversation so far, and so do many attributes. Stored whole, they would grow with
the square of its length, and a withheld post would live on in all of them.

A stored text has a mark where each reference stands. The entry's `data.pieces` lists, for that text, its
pieces in order: each has a length in `chars`, and a reference also has one of

- `post`, with `form` if the post's text is escaped there;
- `back`, `text` and `start`: that many entries back, the text of that number, from that character.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import orjson

from boards.posts import WITHHELD

SHORTEST_QUOTE = 12
SHORTEST_COPY = 96
_PROBE_CHARS = 48
_BOUNDARY_REACH = 200
# A copy starts and ends at these where it can, so that a search for a sentence or a key finds it whole.
_BOUNDARY = re.compile(r'\n|\\n|"')
_SPACE = re.compile(" ")
_BLANK = "\0"
_BLANKS = re.compile(f"{_BLANK}+")

type Piece = dict[str, int]
type Stretch = tuple[int, int, Piece]
"""Where a reference starts and ends in the whole text."""


def forms_of(text: str) -> list[str]:
    """The ways in which a text turns up in spans. A reference's `form` is a place in this list.

    It may be as it is, as Python's `repr` gives it, or in JSON that is all ASCII. Each of those may then be
    inside JSON, up to three deep.
    """
    forms = [text, repr(text)[1:-1], json.dumps(text)[1:-1]]
    for inner in range(9):
        forms.append(orjson.dumps(forms[inner]).decode()[1:-1])
    return forms


@dataclass(frozen=True, slots=True)
class Quotable:
    text: str
    post: int
    form: int = 0


@dataclass(frozen=True, slots=True)
class Earlier:
    """A text that is already in the record, whole."""

    text: str
    seq: int
    number: int
    post_count: int
    """How many posts there were, as it cannot hold a later one."""


def quotables(post: int, text: str) -> list[Quotable]:
    if len(text) < SHORTEST_QUOTE:
        return []
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return [Quotable(text, post)]
    forms: dict[str, int] = {}
    for number, written in enumerate(forms_of(text)):
        forms.setdefault(written, number)
    return [Quotable(written, post, number) for written, number in forms.items()]


def quotes_in(text: str, wanted: Iterable[Quotable], taken: list[Stretch]) -> list[Stretch]:
    """Adds to `taken` the places where these posts stand. Where two overlap, the longer one is meant."""
    free = _BLANK.join(text[start:end] for start, end in _gaps(taken, len(text))) if taken else text
    present = [each for each in wanted if each.text in free]
    for each in sorted(present, key=lambda each: -len(each.text)):
        piece = {"post": each.post, "form": each.form} if each.form else {"post": each.post}
        found = []
        for start, end in _gaps(taken, len(text)):
            while (start := text.find(each.text, start, end)) >= 0:
                found.append((start, start + len(each.text), piece))
                start += len(each.text)
        taken = _in_order(taken + found)
    return taken


def copies_in(text: str, earlier: Earlier, seq: int, taken: list[Stretch]) -> list[Stretch]:
    """Adds to `taken` the long stretches that the earlier text has too. `seq` is the new entry's."""
    found: list[Stretch] = []
    base, resume_at = earlier.text, 0
    for start, end in _gaps(taken, len(text)):
        misses = 0
        while end - start >= SHORTEST_COPY:
            probe = text[start : start + _PROBE_CHARS]
            source = base.find(probe, resume_at)
            source = base.find(probe) if source < 0 else source
            length = _shared_length(text, start, end, base, source) if source >= 0 else 0
            if length >= SHORTEST_COPY:
                piece = {"back": seq - earlier.seq, "text": earlier.number, "start": source}
                found.append((start, start + length, piece))
                start, resume_at, misses = start + length, source + length, 0
            else:
                # Each miss costs a pass over the earlier text, so they are spaced ever more widely.
                misses += 1
                start = _next_boundary(text, start + misses * misses // 16)
    return _in_order(taken + found)


def shortened(text: str, taken: list[Stretch]) -> tuple[str, list[Piece]]:
    """Returns the text to store, and its pieces."""
    parts: list[str] = []
    pieces: list[Piece] = []
    done = 0
    for start, end, reference in [*taken, (len(text), len(text), {})]:
        if start > done:
            parts.append(text[done:start])
            pieces.append({"chars": start - done})
        if reference:
            parts.append(_mark(reference))
            pieces.append({"chars": end - start, **reference})
        done = end
    return "".join(parts), pieces


def restored(stored: str | None, pieces: list[Piece], posts: Mapping[int, str], earlier: str) -> str:
    """The whole text, with blanks of the right length for what is withheld, so that others can copy from it.

    `stored` is None if the entry is withheld, and `posts` lacks the withheld posts.
    """
    parts, done = [], 0
    for piece in pieces:
        length = piece["chars"]
        if "post" in piece:
            part = forms_of(posts.get(piece["post"], ""))[piece.get("form", 0)]
        elif "back" in piece:
            part = earlier[piece["start"] : piece["start"] + length]
        else:
            part = (stored or "")[done : done + length]
        parts.append(part.ljust(length, _BLANK))
        done += length if len(piece) == 1 else len(_mark(piece))
    return "".join(parts)


def readable(text: str) -> str:
    return _BLANKS.sub(WITHHELD, text)


def _mark(reference: Piece) -> str:
    return f"⟦p{reference['post']}⟧" if "post" in reference else "⟦as before⟧"


def _in_order(stretches: list[Stretch]) -> list[Stretch]:
    return sorted(stretches, key=lambda stretch: stretch[0])


def _gaps(taken: list[Stretch], length: int) -> Iterator[tuple[int, int]]:
    done = 0
    for start, end, _ in taken:
        yield done, start
        done = end
    yield done, length


def _shared_length(text: str, start: int, end: int, base: str, source: int) -> int:
    """How far the two texts agree from these places, cut back to a boundary."""
    length, stride = 0, 256
    while stride:
        stop = min(start + length + stride, end)
        if stop > start + length and base.startswith(text[start + length : stop], source + length):
            length, stride = stop - start, stride * 2
        else:
            stride //= 2
    if start + length == end:
        return length
    for pattern in (_BOUNDARY, _SPACE):
        reach = max(start, start + length - _BOUNDARY_REACH)
        if ends := [match.end() for match in pattern.finditer(text, reach, start + length)]:
            return ends[-1] - start
    return 0 if length < _BOUNDARY_REACH else length - _BOUNDARY_REACH


def _next_boundary(text: str, start: int) -> int:
    reach = start + _BOUNDARY_REACH
    found = _BOUNDARY.search(text, start, reach) or _SPACE.search(text, start + _PROBE_CHARS, reach)
    return found.end() if found else reach
