"""What every tab of the run page starts from."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.http import Http404
from django.utils.decorators import classonlymethod
from django.views.generic import TemplateView

from boards.agreement import Ballot
from boards.models import Role
from boards.posts import Posted, post_number
from boards.reading import posts_numbered
from runs.access import is_shared, may, run_for
from runs.kit.cards import Card, cards
from runs.kit.notes import WHOLE_RUN, notes_on
from runs.kit.share_gate import readable_run, shareable
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.results import outcome_sentence, trouble_words
from runs.system.hooks import hooked

SHARED_TABS = {"timeline": "", "threads": "threads/", "votes": "votes/", "graph": "graph/"}


class RunTab(TemplateView):
    """Set `shareable` on a tab that the holder of a share link may open."""

    tab = ""
    shareable = False

    @classonlymethod
    def as_view(cls, **options: Any) -> Callable[..., Any]:
        view = super().as_view(**options)
        return shareable(view) if cls.shareable else view

    @cached_property
    def run(self) -> Run:
        run_id = self.kwargs["run_id"]
        return readable_run(self.request, run_id) if self.shareable else run_for(self.request.user, run_id)

    @cached_property
    def can(self) -> dict[str, bool]:
        """By role. All are false for someone who came by a share link."""
        return {role.value: may(self.request.user, self.run.project, role) for role in Role}

    @cached_property
    def stated(self) -> list[Ballot]:
        """Every member's results, whether or not it votes."""
        return votes_of(self.run).stated()

    @cached_property
    def history(self) -> list[Ballot]:
        """The results that are counted."""
        return votes_of(self.run).history(self.stated)

    @property
    def tabs(self) -> dict[str, str]:
        tabs = dict(SHARED_TABS)
        if not is_shared(self.run):
            for tabs_of in hooked("run_tabs"):
                tabs |= tabs_of(self.run)
        return tabs

    def cards(self, posts: list[Posted]) -> list[Card]:
        return cards(self.run, posts, self.stated)

    def get_tab_context(self) -> dict[str, Any]:
        return {}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        run = self.run
        return {
            "run": run,
            "roster": run.members,
            "can": self.can,
            "tab": self.tab,
            "tabs": self.tabs,
            "run_notes": notes_on(run, Q(post=WHOLE_RUN)).get(WHOLE_RUN),
            "outcome": outcome_sentence(run, self.history),
            "run_error": trouble_words(run) if self.can["viewer"] else "",
            **self.get_tab_context(),
        }


def post_or_404(run_id: str, post_id: str) -> Posted:
    for post in posts_numbered(run_id, [post_number(post_id) or 0]):
        return post
    raise Http404("This run has no such post.")
