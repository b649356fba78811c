"""The Why tab of a run, and the page that attributes an experiment."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from boards.models import Role
from runs.access import may, require, signed_in
from runs.attribution.forms import AttributionForm
from runs.attribution.marks import attributions_of
from runs.attribution.planning import propose, why_not_attributed
from runs.attribution.reporter import AttributionReporter
from runs.attribution.sampling import start_attribution
from runs.experiments.access import experiment_for
from runs.experiments.forms import read_budget
from runs.experiments.models import Experiment
from runs.kit.tab import RunTab
from runs.models import Run
from runs.spec.errors import SpecError

EARLIER_LISTED = 10


class WhyTab(RunTab):
    tab = "why"
    template_name = "attribution/why.html"

    def get_tab_context(self) -> dict[str, Any]:
        newest_first = list(attributions_of(self.run)[: EARLIER_LISTED + 1])
        context: dict[str, Any] = {"earlier": newest_first[1:], "refusal": why_not_attributed(self.run)}
        if newest_first:
            context |= AttributionReporter().context(newest_first[0])
        if self.can["runner"] and not context["refusal"]:
            context |= _offer(self.request, self.run)
        return context

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        require(request.user, self.run.project, Role.RUNNER)
        context = self.get_context_data()
        if _start_if_confirmed(request, context):
            return redirect("run-why", self.run.id)
        return self.render_to_response(context)


@require_http_methods(["GET", "HEAD", "POST"])
def attribute_experiment(request: HttpRequest, experiment_id: str) -> HttpResponse:
    """The query narrows the runs, as on the experiment's Runs tab."""
    experiment = experiment_for(
        request.user, experiment_id, Role.RUNNER if request.method == "POST" else Role.VIEWER
    )
    context = {"experiment": experiment, "earlier": attributions_of(experiment)[:EARLIER_LISTED]}
    if may(request.user, experiment.project, Role.RUNNER):
        context |= _offer(request, experiment)
    if started := _start_if_confirmed(request, context):
        return redirect(started)
    return render(request, "attribution/new.html", context)


def _offer(request: HttpRequest, of: Run | Experiment) -> dict[str, Any]:
    """Returns the form, with what it would cost or why it cannot start."""
    form = AttributionForm(request.POST or None, of_one_run=isinstance(of, Run))
    if form.is_bound and not form.is_valid():
        return {"form": form}
    given = {name: values for name, values in request.GET.lists() if any(values) and name != "page"}
    narrowing = {name: values if name == "arm" else values[-1] for name, values in given.items()}
    try:
        budget = read_budget(request.POST.get("budget"))
        proposal = propose(of, filter=None if isinstance(of, Run) else narrowing, **form.asked)
    except SpecError as error:
        return {"form": form, "problems": str(error).splitlines()}
    return {"form": form, "proposal": proposal, "budget": budget, "recounted": "start" in request.POST}


def _start_if_confirmed(request: HttpRequest, context: dict[str, Any]) -> Experiment | None:
    """Nothing starts unless the person has seen this very count."""
    proposal = context.get("proposal")
    if proposal is None or request.POST.get("start") != str(proposal.at_most.calls):
        return None
    return start_attribution(proposal, by=signed_in(request), budget=context["budget"])
