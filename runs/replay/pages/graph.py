"""The Graph tab: a lane for each author, and the cone of the chosen post."""

from collections.abc import Iterable
from html import escape
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.utils.safestring import SafeString, mark_safe

from boards.posts import Posted, is_member, post_number
from runs.access import posts_to_show
from runs.kit.colours import member_colour
from runs.kit.notes import notes_on
from runs.kit.tab import RunTab
from runs.meeting.ancestry import Ancestry
from runs.meeting.graph import Layout
from runs.replay.lineage import stored_ancestry

POSTS = 2500
SOURCES_LISTED = 40
EXCERPT_CHARS = 80


class GraphTab(RunTab):
    tab = "graph"
    shareable = True
    template_name = "replay/graph.html"

    def get_tab_context(self) -> dict[str, Any]:
        ancestry = stored_ancestry(self.run.id)
        number = post_number(self.request.GET.get("post", "")) or 0
        chosen = ancestry.posts[number - 1] if 0 < number <= len(ancestry.posts) else None
        pages = Paginator(ancestry.posts, POSTS)
        default = (number - 1) // POSTS + 1 if chosen else 1 if self.run.closed else pages.num_pages
        page = pages.get_page(self.request.GET.get("page", default))
        layout = Layout(ancestry, posts_to_show(self.run, list(page)), self.run.members)
        self.colours = {name: member_colour(name, self.run.members) for name in layout.lanes}
        notes = notes_on(self.run, Q(pk__in=[]))
        self.decisive = {number for number in notes if notes[number].decisive}
        # Choosing a post changes only its cone, so the script asks for no more.
        whole = "Graph-Cone-Only" not in self.request.headers
        return {
            "layout": layout,
            "page_obj": page,
            "lanes": self.colours,
            **(self.drawing(layout) if whole else {}),
            **(self.cone(ancestry, layout, chosen) if chosen else {}),
        }

    def drawing(self, layout: Layout) -> dict[str, Any]:
        links = (
            f'<a href="?post={post.id}" tabindex="-1"><title>{escape(_title(post))}</title>'
            f"{self.dot(layout, post)}</a>"
            for post in layout.posts
        )
        return {
            "rounds": [(round, layout.x_of(column)) for round, column in layout.rounds.items()],
            "cited": layout.path(cited=True),
            "read": layout.path(cited=False),
            "nodes": _markup(links),
            "decisive": [layout.points[number] for number in self.decisive if number in layout.points],
        }

    def cone(self, ancestry: Ancestry, layout: Layout, post: Posted) -> dict[str, Any]:
        lit = ancestry.ancestors(post.number) | {post.number}
        authors = ancestry.cone(post.number)
        sources = ancestry.sources_of(post.number)
        return {
            "chosen": post,
            "card": self.cards([post])[0],
            "ring": layout.points.get(post.number),
            "lit_cited": layout.path(cited=True, among=lit),
            "lit_read": layout.path(cited=False, among=lit),
            "lit_nodes": _markup(self.dot(layout, each) for each in layout.posts if each.number in lit),
            "ancestors": len(lit) - 1,
            "inside": [
                name for name in dict.fromkeys([*self.run.members, *sorted(authors)]) if name in authors
            ],
            "outside": [name for name in self.run.members if name not in authors],
            "sources": [ancestry.posts[number - 1] for number in sources[-SOURCES_LISTED:]],
            "more_sources": max(0, len(sources) - SOURCES_LISTED),
        }

    def dot(self, layout: Layout, post: Posted) -> str:
        x, y = layout.points[post.number]
        classes = f"dot {self.colours[post.author]}{' hollow' * post.reused}"
        if is_member(post.author):
            return f'<circle class="{classes}" cx="{x}" cy="{y}" r="7"/>'
        return f'<rect class="{classes}" x="{x - 7}" y="{y - 7}" width="14" height="14" rx="3"/>'


def _title(post: Posted) -> str:
    return f"{post.id} by {post.author}: {post.text[:EXCERPT_CHARS]}"


def _markup(escaped: Iterable[str]) -> SafeString:
    """Thousands of nodes are too slow in a template loop."""
    return mark_safe("".join(escaped))
