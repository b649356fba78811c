"""The Votes tab: who voted for what, and who changed their mind."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator

from boards.reading import posts_numbered
from runs.kit.colours import series_colour
from runs.kit.tab import RunTab
from runs.pages.support_chart import SupportChart
from runs.pages.tally import by_column, cells, support
from runs.record.counting import votes_of

COLUMNS = 10
MEMBERS = 50
FLIPS = 20


class VotesTab(RunTab):
    tab = "votes"
    shareable = True
    template_name = "pages/votes.html"

    @cached_property
    def carry(self) -> bool:
        """Another tool's debate is scored on each round's turns alone."""
        return self.run.end_reason != "imported"

    def get_tab_context(self) -> dict[str, Any]:
        history = self.history
        steps = support(history, carry=self.carry)
        members = list(dict.fromkeys([*self.run.members, *(ballot.member for ballot in history)]))
        non_voters = votes_of(self.run).non_voters
        answers = dict.fromkeys([*steps, *(ballot.vote for ballot in self.stated if ballot.vote)])
        return {
            "ballots": len(self.stated),
            "non_voters": non_voters,
            "unparsed": sum(ballot.vote is None for ballot in history),
            "carry": self.carry,
            "answer_colours": {answer: series_colour(index) for index, answer in enumerate(answers)},
            "chart": SupportChart(history, steps, len(members) - len(non_voters)) if steps else None,
            **self.grid(members),
            **self.flips(),
        }

    def grid(self, members: list[str]) -> dict[str, Any]:
        grid = by_column(self.stated)
        in_rounds = any(ballot.round for ballot in self.stated)
        used = {column for row in grid.values() for column in row}
        paginator = Paginator(sorted(used.union(range(1, self.run.rounds + 1) if in_rounds else ())), COLUMNS)
        columns = paginator.get_page(
            self.request.GET.get("columns", 1 if self.run.closed else paginator.num_pages)
        )
        page = Paginator(members, MEMBERS).get_page(self.request.GET.get("page"))
        carry = self.carry and in_rounds
        rows = [(member, cells(grid[member], list(columns), carry=carry)) for member in page]
        return {"rows": rows, "columns": columns, "page_obj": page, "in_rounds": in_rounds}

    def flips(self) -> dict[str, Any]:
        flips = [ballot for ballot in self.stated if ballot.flip]
        latest = flips[-FLIPS:]
        posts = posts_numbered(self.run.id, [ballot.number for ballot in latest])
        return {"flip_count": len(flips), "flips": list(zip(latest, posts, strict=True))}
