"""Marks what was searched for in a post's rendered HTML."""

import re
from collections.abc import Sequence
from html import unescape

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from runs.search.query import Term

_TAG = re.compile(r"(<[^>]*>)")
_RUN_OF_HITS = re.compile(b"\x01+")


def with_terms_marked(html: str, terms: Sequence[Term]) -> SafeString:
    """`html` is safe. Formatting may divide a phrase. The first mark has the id `found`."""
    parts = _TAG.split(html)
    texts = [unescape(part) for part in parts[::2]]
    visible = "".join(texts)
    is_hit = bytearray(len(visible))
    for term in terms:
        for match in () if term.excluded else term.pattern.finditer(visible):
            is_hit[match.start() : match.end()] = b"\x01" * len(match[0])
    offset = 0
    for index, text in enumerate(texts):
        parts[2 * index] = _marked(text, is_hit[offset : offset + len(text)])
        offset += len(text)
    return mark_safe("".join(parts).replace('<mark class="found"', '<mark id="found" class="found"', 1))


def _marked(text: str, is_hit: bytearray) -> str:
    pieces, position = [], 0
    for hit in _RUN_OF_HITS.finditer(is_hit):
        before, within = escape(text[position : hit.start()]), escape(text[hit.start() : hit.end()])
        pieces.append(f'{before}<mark class="found">{within}</mark>')
        position = hit.end()
    return "".join(pieces) + escape(text[position:])
