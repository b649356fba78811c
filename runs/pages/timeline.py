"""The Timeline tab: a window on the posts, in order."""

import re
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from boards.models import Post
from boards.posts import KINDS, post_number
from boards.reading import posts_numbered, posts_of, withheld_seqs
from runs.access import is_shared
from runs.kit.notes import WHOLE_RUN
from runs.kit.tab import RunTab
from runs.pages.roster import post_counts, seats
from runs.pages.windows import Window, window_after, window_around, window_before
from runs.review.models import Labelling, carried
from runs.review.notes import notes_in

MAX_SEATS_SHOWN = 100
_SHOWN = re.compile(r"([0-9]{1,12})-([0-9]{1,12})")


class TimelineForm(forms.Form):
    member = forms.CharField(required=False, strip=False)
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *((kind, kind) for kind in KINDS)])
    only = forms.ChoiceField(
        required=False,
        choices=[
            ("", "All posts"),
            ("flips", "Changed votes"),
            ("unparsed", "Unparsed votes"),
            ("mail", "Mail"),
        ],
    )
    label = forms.CharField(required=False)
    round = forms.IntegerField(required=False, min_value=0)
    at = forms.RegexField(
        r"^p[1-9][0-9]{0,11}$", required=False, error_messages={"invalid": "Not a post id."}
    )
    before = forms.IntegerField(required=False, min_value=0)
    after = forms.IntegerField(required=False, min_value=0)


class TimelineTab(RunTab):
    tab = "timeline"
    shareable = True
    template_name = "pages/timeline.html"

    def get_tab_context(self) -> dict[str, Any]:
        run, form = self.run, TimelineForm(self.request.GET)
        form.is_valid()
        conditions = self.conditions(form.cleaned_data)
        # Later posts are left to the socket, which starts from this same count.
        posts = posts_of(run.id).filter(conditions, number__lte=run.board.post_count)
        window = self.window(posts, form.cleaned_data)
        counts = post_counts(run)
        members = seats(run, self.stated, counts)
        return {
            "form": form,
            "filtered": bool(conditions),
            "window": window,
            "examined": window.numbers[-1] if window.later and window.numbers else run.board.post_count,
            "cards": self.cards(posts_numbered(run.id, window.numbers)),
            "authors": list(dict.fromkeys([*run.members, *counts])),
            "labels": list(dict.fromkeys(self.labellings.values_list("label__name", flat=True))),
            "seats": members[:MAX_SEATS_SHOWN],
            "more_seats": len(members[MAX_SEATS_SHOWN:]),
        }

    @property
    def labellings(self) -> QuerySet[Labelling]:
        on_posts = carried().filter(run_id=self.run.id, post__gt=WHOLE_RUN)
        return on_posts.none() if is_shared(self.run) else on_posts

    def conditions(self, chosen: dict[str, Any]) -> Q:
        columns = {"author": "member", "kind": "kind", "round": "round"}
        given = {column: chosen[name] for column, name in columns.items() if chosen.get(name)}
        if chosen.get("label"):
            given["number__in"] = self.labellings.filter(label__name=chosen["label"]).values("post")
        return Q(**given) & self.only(chosen.get("only", ""))

    def only(self, choice: str) -> Q:
        match choice:
            case "mail":
                return Q(to__isnull=False)
            case "flips":
                return Q(number__in=[ballot.number for ballot in self.stated if ballot.flip])
            case "unparsed":
                return Q(number__in=[ballot.number for ballot in self.history if ballot.vote is None])
        return Q()

    def window(self, posts: QuerySet[Post], chosen: dict[str, Any]) -> Window:
        if shown := _SHOWN.fullmatch(self.request.headers.get("Posts-Shown", "")):
            return Window(self.revised(int(shown[1]), int(shown[2])), earlier=False, later=False)
        if number := post_number(chosen.get("at", "")):
            return window_around(posts, number)
        if chosen.get("after") is not None:
            return window_after(posts, chosen["after"])
        if chosen.get("before") is not None:
            return window_before(posts, chosen["before"])
        if self.run.closed:
            return window_after(posts, 0)
        return window_before(posts, self.run.board.post_count + 1)

    def revised(self, first: int, last: int) -> list[int]:
        """An open page keeps its posts, and asks only for those that can have changed."""
        noted = notes_in(self.run, Q(post__range=(first, last)))
        changed = Q(seq__in=withheld_seqs(self.run.id)) | Q(number__in=list(noted))
        posts = posts_of(self.run.id).filter(changed, number__range=(first, last))
        return list(posts.values_list("number", flat=True))
