"""The Threads tab: `re` chains as trees."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any, cast

from django.core.paginator import Paginator

from boards.posts import post_number
from boards.reading import posts_numbered, posts_of
from runs.kit.tab import RunTab
from runs.pages.trees import Row, thread_rows
from runs.pages.windows import WINDOW


class ThreadsTab(RunTab):
    tab = "threads"
    shareable = True
    template_name = "pages/threads.html"

    def get_tab_context(self) -> dict[str, Any]:
        run = self.run
        replies = posts_of(run.id).filter(re_number__isnull=False, number__lte=run.board.post_count)
        rows = thread_rows(cast(Iterable[tuple[int, int]], replies.values_list("number", "re_number")))
        page = Paginator(rows, WINDOW).get_page(self.request.GET.get("page") or self.page_of_post(rows))
        posts = posts_numbered(run.id, sorted(row.number for row in page))
        cards = {card.post.number: card for card in self.cards(posts)}
        sizes = Counter(row.root for row in rows)
        threads = [
            {"root": root, "replies": sizes[root] - 1, "rows": [(row, cards[row.number]) for row in shown]}
            for root, shown in groupby(page, lambda row: row.root)
        ]
        return {"threads": threads, "page_obj": page, "unthreaded": run.board.post_count - len(rows)}

    def page_of_post(self, rows: list[Row]) -> int:
        number = post_number(self.request.GET.get("at", ""))
        return next((index // WINDOW + 1 for index, row in enumerate(rows) if row.number == number), 1)
