from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_GET

from runs.access import run_for, signed_in
from runs.experiments.access import experiment_for
from runs.experiments.models import Experiment
from runs.export.exporting import download
from runs.export.refusal import NotExportable
from runs.models import Run


@require_GET
def run_export(request: HttpRequest, run_id: str) -> HttpResponseBase:
    return _download(request, run_for(request.user, run_id))


@require_GET
def experiment_export(request: HttpRequest, experiment_id: str) -> HttpResponseBase:
    return _download(request, experiment_for(request.user, experiment_id))


def _download(request: HttpRequest, subject: Run | Experiment) -> HttpResponseBase:
    try:
        return download(subject, signed_in(request))
    except NotExportable as refusal:
        return render(request, "export/refused.html", {"why": str(refusal)}, status=409)
