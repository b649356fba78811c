"""Experiments over HTTP."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.experiments import actions, api_schema
from runs.experiments.access import experiment_for, experiments_for, narrowed
from runs.experiments.audit import audit
from runs.experiments.downloads import FILES, cell_json, download
from runs.experiments.forms import MOST_UPLOAD_BYTES, plan_from_uploads, read_budget
from runs.experiments.freezing import Plan, freeze
from runs.experiments.lifecycle import CannotResume
from runs.experiments.models import Experiment
from runs.experiments.preview import preview
from runs.experiments.reports import report, summary_json
from runs.experiments.selection import Selection, cells_with_ids
from runs.kit.api.base import ApiView, NoFields
from runs.kit.api.errors import ApiError
from runs.kit.api.formats import SpecParser


class ListQuery(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, default="", help_text="Part of the name.")
    project = serializers.CharField(required=False, default="")
    status = serializers.ChoiceField(Experiment.Status.values, required=False, default="")


class StartQuery(serializers.Serializer[Any]):
    project = serializers.CharField(default="default")
    dry_run = serializers.BooleanField(default=False, help_text="Show the runs and calls; start nothing.")


class ExperimentFiles(serializers.Serializer[Any]):
    spec = serializers.FileField(help_text="TOML.")
    tasks = serializers.FileField(required=False, help_text="CSV, xlsx or JSON Lines.")


class ResumeExperiment(serializers.Serializer[Any]):
    budget = serializers.CharField(
        required=False, allow_null=True, help_text="A new total, such as 2m or $20."
    )


class Experiments(ApiView):
    parser_classes = [SpecParser, MultiPartParser]
    max_body_bytes = MOST_UPLOAD_BYTES

    @extend_schema(
        operation_id="experiments_list",
        parameters=[ListQuery],
        responses=api_schema.ExperimentSummary(many=True),
    )
    def get(self, request: Request) -> Response:
        """Experiments, newest first."""
        listed = narrowed(experiments_for(self.user), **self.valid(ListQuery, request.query_params))
        return self.get_paginated_response(
            [summary_json(each) for each in self.paginate_queryset(listed) or ()]
        )

    @extend_schema(
        parameters=[StartQuery],
        request={"application/json": api_schema.SPEC, "multipart/form-data": ExperimentFiles},
        responses={200: OpenApiTypes.OBJECT, 201: api_schema.ExperimentSummary},
    )
    def post(self, request: Request) -> Response:
        """Freeze a design and hand it to the workers. It may name only the operator's models and commands."""
        asked = self.valid(StartQuery, request.query_params.dict())
        project, plan = self.project(asked["project"], Role.RUNNER), self._plan(request)
        if asked["dry_run"]:
            return Response(preview(plan, trusted=False))
        return Response(summary_json(actions.start(self.user, plan, project)), 201)

    def _plan(self, request: Request) -> Plan:
        if request.content_type.startswith("multipart/"):
            files = self.valid(ExperimentFiles)
            tasks = files.get("tasks")
            return plan_from_uploads(
                files["spec"].chunks(), tasks and tasks.chunks(), tasks.name if tasks else ""
            )
        if not isinstance(request.data, dict):
            raise ApiError(400, "invalid", "Send the experiment's spec as a JSON object.")
        return freeze(request.data)


class ExperimentView(ApiView):
    def experiment(self, role: Role = Role.VIEWER) -> Experiment:
        return experiment_for(self.user, self.kwargs["experiment_id"], role)

    def chosen_cells(self, experiment: Experiment) -> list[int]:
        selection = Selection(experiment, self.request.query_params)
        if not selection.is_valid():
            raise ValidationError(selection.errors.as_data())
        return selection.cell_ids()


class Report(ExperimentView):
    @extend_schema(responses=api_schema.Report)
    def get(self, request: Request, experiment_id: str) -> Response:
        """Its progress and its report."""
        return Response(report(self.experiment()))


class InRunningOrder(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


class Runs(ExperimentView):
    pagination_class = InRunningOrder

    @extend_schema(parameters=api_schema.SELECTION, responses=api_schema.ExperimentRun(many=True))
    def get(self, request: Request, experiment_id: str) -> Response:
        """The runs behind a figure, in running order, each with its outcome."""
        experiment = self.experiment()
        page = self.paginate_queryset(self.chosen_cells(experiment)) or ()
        return self.get_paginated_response([cell_json(experiment, cell) for cell in cells_with_ids(page)])


class Audit(ExperimentView):
    @extend_schema(responses=api_schema.ExperimentAudit)
    def get(self, request: Request, experiment_id: str) -> Response:
        """Check each run's chain, evidence, controls and policy."""
        return Response(audit(self.experiment()).as_json())


class File(ExperimentView):
    @extend_schema(
        parameters=[
            OpenApiParameter("name", str, "path", enum=list(FILES)),
            OpenApiParameter(
                "measure", str, description="What a figure shows; by default, the primary measure."
            ),
            *api_schema.SELECTION,
        ],
        responses={
            **{(200, kind): OpenApiTypes.STR for kind in ("text/csv", "image/svg+xml", "application/x-tex")},
            (200, "application/json"): OpenApiTypes.OBJECT,
        },
    )
    def get(self, request: Request, experiment_id: str, name: str) -> HttpResponse:
        """The results as a file. The filters narrow runs.csv and turns.csv."""
        experiment = self.experiment()
        return download(experiment, name, self.chosen_cells(experiment), request.query_params.get("measure"))


class Stop(ExperimentView):
    @extend_schema(request=None, responses=api_schema.ExperimentSummary)
    def post(self, request: Request, experiment_id: str) -> Response:
        """Start no further run. Those under way go on to their end."""
        experiment = self.experiment(Role.RUNNER)
        self.valid(NoFields)
        actions.stop(self.user, experiment)
        return Response(summary_json(experiment))


class Resume(ExperimentView):
    @extend_schema(request=ResumeExperiment, responses=api_schema.ExperimentSummary)
    def post(self, request: Request, experiment_id: str) -> Response:
        """Carry on with the runs that are left."""
        experiment = self.experiment(Role.RUNNER)
        try:
            actions.resume(self.user, experiment, read_budget(self.valid(ResumeExperiment).get("budget")))
        except CannotResume as error:
            raise ApiError(409, "cannot_resume", str(error)) from None
        return Response(summary_json(experiment))
