"""A post's own page."""

from functools import cached_property
from typing import Any

from boards.posts import Posted
from boards.reading import posts_numbered, posts_of, shown
from runs.access import posts_to_show
from runs.kit.cards import cards
from runs.kit.share_gate import link_to_pass_on
from runs.kit.tab import RunTab, post_or_404
from runs.review.panel import review_context
from runs.search.marks import with_terms_marked
from runs.search.query import MAX_QUERY_CHARS, parse
from runs.withholding.subject import withholding_of

NEIGHBOURS = 20


class PostPage(RunTab):
    shareable = True
    template_name = "pages/post_page.html"

    @cached_property
    def posted(self) -> Posted:
        return posts_to_show(self.run, [post_or_404(self.run.id, self.kwargs["post_id"])])[0]

    def get_tab_context(self) -> dict[str, Any]:
        run, post = self.run, self.posted
        replies = posts_of(run.id).filter(number__gt=post.number, re_number=post.number)
        subject = cards(run, [post], self.stated, whole=True)[0]
        if terms := parse(self.request.GET.get("q", "")[:MAX_QUERY_CHARS]):
            subject.html = with_terms_marked(subject.html, terms)
        return {
            "post": post,
            "link": link_to_pass_on(self.request, run),
            "subject": subject,
            "parents": self.cards(posts_numbered(run.id, sorted(post.parents[:NEIGHBOURS]))),
            "replies": self.cards(shown(run.id, replies[:NEIGHBOURS])),
            "reply_count": replies.count(),
            "withholding": post.withheld and self.can["viewer"] and withholding_of(run.id, post.seq),
            **review_context(run, post.number, self.request.user),
        }
