"""Markdown from agents and people, as HTML that runs nothing and fetches nothing.

What a reviewer reads must be what was written, so syntax that makes text vanish or change is off:
images, link definitions, entities, backslash escapes, and stars in code, as in `3*4*5` or `**/*.py`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

# The parser is slow on dense punctuation. Past any bound, text is shown whole but unformatted.
MAX_CHARS = 20_000
MAX_MARKS = 1_000
MAX_TABLE_CELLS = 3_000

_MARKS = re.compile(r"[*`\[\]<>|~#\n]|^\s*(?:[-+]|\d+[.)])\s")
_WORD = re.compile(r"\w+")
_LITERAL_STARS = re.compile(r"(?<=[\w)])\*+(?=[\w(])|_+")
_OPENING_STARS = re.compile(r"""(?<![^\s(\["'“~|>\u2014])\*++[^\s.,;:/)\]]""")
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)


def render_markdown(text: str) -> SafeString:
    if not _worth_parsing(text):
        return render_plain(text)
    html: str = _parser().render(text)
    # The parser drops spare table cells, link titles and whatever is nested too deep.
    if not Counter(_WORD.findall(text)) <= Counter(_WORD.findall(html)):
        return render_plain(text)
    return mark_safe(html)


def render_plain(text: str) -> SafeString:
    return format_html('<p class="plain-text">{}</p>', text)


def _worth_parsing(text: str) -> bool:
    if len(text) > MAX_CHARS or not 0 < len(_MARKS.findall(text)) <= MAX_MARKS:
        return False
    lines = text.split("\n")
    return len(lines) * max(line.count("|") for line in lines) <= MAX_TABLE_CELLS


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 12})
    parser.disable(["image", "reference", "entity", "escape", "lheading", "code"])
    parser.validateLink = lambda url: bool(_WEB_ADDRESS.match(url))  # type: ignore[method-assign]
    parser.inline.ruler.before("emphasis", "literal_stars", _keep_literal_stars)
    parser.inline.ruler.at("emphasis", _emphasis)
    for name, html in {
        # A post's headings stay out of the page's outline, and its tables carry no style attribute.
        "heading_open": '<p class="heading">',
        "heading_close": "</p>",
        "th_open": "<th>",
        "td_open": "<td>",
    }.items():
        parser.add_render_rule(name, lambda *_, html=html: html)
    parser.add_render_rule("link_open", _open_link)
    parser.add_render_rule("list_item_open", _open_item)
    parser.add_render_rule("fence", _fence)
    return parser


def _keep_literal_stars(state: "StateInline", silent: bool) -> bool:
    match = _LITERAL_STARS.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _emphasis(state: "StateInline", silent: bool) -> bool:
    """Stars open emphasis only at the start of a word."""
    from markdown_it.rules_inline import emphasis

    known, opens = len(state.delimiters), _OPENING_STARS.match(state.src, state.pos)
    found = emphasis.tokenize(state, silent)
    for delimiter in () if opens else state.delimiters[known:]:
        delimiter.open = False
    return found


def _open_link(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    address = escape(tokens[index].attrs["href"])
    return f'<a href="{address}" title="{address}" rel="nofollow noopener noreferrer" target="_blank">'


def _open_item(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    number = tokens[index].info
    return f'<li value="{escape(number)}">' if number else "<li>"


def _fence(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    token = tokens[index]
    caption = f'<span class="muted">{escape(token.info)}</span>\n' if token.info.strip() else ""
    return f"<pre>{caption}<code>{escape(token.content)}</code></pre>"
