"""The page behind the Replay button."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.generic import TemplateView

from boards.models import Role
from boards.posts import PERSON_PREFIX, Posted
from runs.access import run_for, signed_in
from runs.kit.tab import post_or_404
from runs.models import Run
from runs.replay.pages.form import ReplayForm
from runs.replay.pages.post_form import PostForm
from runs.replay.planning import Plan, plan_replay, start_replay, why_not_replayable
from runs.replay.terms import MemberTable
from runs.spec.errors import SpecError

type Form = ReplayForm | PostForm


class StartReplay(TemplateView):
    template_name = "replay/start.html"

    @cached_property
    def run(self) -> Run:
        return run_for(self.request.user, self.kwargs["run_id"], Role.RUNNER)

    @cached_property
    def seat(self) -> MemberTable | None:
        name = self.request.GET.get("member")
        return next((seat for seat in self.run.spec_data["members"] if seat["name"] == name), None)

    @cached_property
    def posted(self) -> Posted | None:
        """The post to go on from, if the page was opened from one."""
        post_id = self.request.GET.get("post")
        return post_or_404(self.run.id, post_id) if post_id else None

    def form(self, data: Any = None) -> Form:
        query = self.request.GET
        if self.posted:
            by = PERSON_PREFIX + signed_in(self.request).username
            return PostForm(self.run, self.posted, by, data, query.get("change"))
        rounds = {str(round): round for round in range(1, self.run.rounds + 1)}
        initial = {"from_round": rounds.get(query.get("from_round", ""), 1), "fresh": "fresh" in query}
        return ReplayForm(self.run, self.seat, data, initial=initial)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if why_not_replayable(self.run):
            return self.refusal()
        form = self.form()
        return self.page(form, *self.plan(form))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if why_not_replayable(self.run):
            return self.refusal()
        form = self.form(request.POST)
        plan, problems = self.plan(form) if form.is_valid() else (None, [])
        # Nothing starts unless the person has seen this very count.
        if plan and request.POST.get("start") == str(plan.cost.calls):
            return redirect(start_replay(plan, signed_in(request)).replay)
        return self.page(form, plan, problems, recounted="start" in request.POST)

    def plan(self, form: Form) -> tuple[Plan | None, list[str]]:
        try:
            return plan_replay(self.run, **form.asked), []
        except SpecError as error:
            return None, [line.removesuffix(".") for line in str(error).splitlines()]

    def page(self, form: Form, plan: Plan | None, problems: list[str], **more: Any) -> HttpResponse:
        context = {
            "run": self.run,
            "seat": self.seat,
            "post": self.posted,
            "form": form,
            "plan": plan,
            "problems": problems,
        }
        return self.render_to_response(context | more)

    def refusal(self) -> HttpResponse:
        return self.render_to_response({"run": self.run, "refusal": why_not_replayable(self.run)}, status=409)
