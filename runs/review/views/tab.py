"""The Review tab: the run's own discussion, and every post that has a comment or a label."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q

from boards.reading import posts_numbered
from runs.kit.notes import WHOLE_RUN
from runs.kit.tab import RunTab
from runs.models import Run
from runs.review.notes import notes_in
from runs.review.panel import review_context

POSTS_PER_PAGE = 30


class ReviewTab(RunTab):
    tab = "review"
    template_name = "review/tab.html"

    def get_tab_context(self) -> dict[str, Any]:
        noted = sorted(notes_in(self.run, Q(post__gt=WHOLE_RUN)))
        page = Paginator(noted, POSTS_PER_PAGE).get_page(self.request.GET.get("page"))
        return {
            "page_obj": page,
            "cards": self.cards(posts_numbered(self.run.id, list(page))),
            **review_context(self.run, WHOLE_RUN, self.request.user),
        }


def review_tab(run: Run) -> dict[str, str]:
    return {"review": "review/"}
