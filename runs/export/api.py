from django.contrib.auth.models import User
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from runs.experiments.access import experiment_for
from runs.experiments.models import Experiment
from runs.export.exporting import download
from runs.export.refusal import NotExportable
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from runs.models import Run

_ZIP = {(200, "application/zip"): OpenApiTypes.BINARY}


class RunExport(ApiView):
    @extend_schema(summary="Export a run", responses=_ZIP)
    def get(self, request: Request, run_id: str) -> FileResponse:
        """A ZIP archive that `swarmboard verify` checks. The `Swarmboard-Head` header gives its head."""
        return _download(self.run(), self.user)


class ExperimentExport(ApiView):
    @extend_schema(summary="Export an experiment", responses=_ZIP)
    def get(self, request: Request, experiment_id: str) -> FileResponse:
        """A ZIP archive of its design, results and runs. The `Swarmboard-Head` header gives its head."""
        return _download(experiment_for(self.user, experiment_id), self.user)


def _download(subject: Run | Experiment, by: User) -> FileResponse:
    try:
        return download(subject, by)
    except NotExportable as refusal:
        raise ApiError(409, "not_exportable", str(refusal)) from None
