"""Marks, in a post's rendered HTML, the words that its vote was read from."""

import re
from html import unescape

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from runs.record.extractors import Found

_TAG = re.compile(r"(<[^>]*>)")
# What Markdown turns into tags, or may move, is ignored when the words are looked for.
_KEPT = re.compile(r"[^\s*_`~#>|+-]")


def marked(html: str, text: str, found: Found | None) -> SafeString:
    """`html` is safe, and was rendered from `text` or from the start of it."""
    words = _skeleton(text[found.start : found.end]) if found else ""
    if found is None or not words:
        return mark_safe(html)
    parts = _TAG.split(html)
    texts = [unescape(part) for part in parts[::2]]
    occurrences = [match.start() for match in re.finditer(re.escape(words), _skeleton("".join(texts)))]
    earlier = _skeleton(text[: found.start]).count(words)
    if earlier >= len(occurrences):
        return mark_safe(html)
    start = occurrences[earlier]
    for index, visible in enumerate(texts):
        places = [match.start() for match in _KEPT.finditer(visible)]
        if inside := places[max(start, 0) : max(start + len(words), 0)]:
            first, end = inside[0], inside[-1] + 1
            before, within, after = map(escape, (visible[:first], visible[first:end], visible[end:]))
            parts[2 * index] = f'{before}<mark title="The vote was read from this">{within}</mark>{after}'
        start -= len(places)
    return mark_safe("".join(parts))


def _skeleton(text: str) -> str:
    return "".join(_KEPT.findall(text))
