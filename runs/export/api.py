from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from runs.experiments.access import experiment_for
from runs.export.exporting import download
from runs.kit.api.base import ApiView

_ZIP = {(200, "application/zip"): OpenApiTypes.BINARY}


class RunExport(ApiView):
    @extend_schema(summary="Export a run", responses=_ZIP)
    def get(self, request: Request, run_id: str) -> FileResponse:
        """A ZIP archive that `swarmboard verify` checks. The `Swarmboard-Head` header gives its head."""
        return download(self.run(), self.user)


class ExperimentExport(ApiView):
    @extend_schema(summary="Export an experiment", responses=_ZIP)
    def get(self, request: Request, experiment_id: str) -> FileResponse:
        """A ZIP archive of its design, results and runs. The `Swarmboard-Head` header gives its head."""
        return download(experiment_for(self.user, experiment_id), self.user)
