"""Scans, by API."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runs.kit.api.base import ApiView, NoFields
from runs.kit.api.errors import ApiError
from runs.review.api import OldestFirst
from runs.scans import access, lifecycle, reports
from runs.scans.checking import Check
from runs.scans.spec import parse_scan, read_budget

_OBJECT = OpenApiTypes.OBJECT


class ScanQuery(serializers.Serializer[Any]):
    project = serializers.SlugField(required=False, help_text="By default, the spec's, or else `default`.")
    dry_run = serializers.BooleanField(default=False, help_text="Gives the calls and cost; starts nothing.")


class ScanListQuery(serializers.Serializer[Any]):
    project = serializers.SlugField(required=False, source="project__slug")


class ResultsQuery(serializers.Serializer[Any]):
    show = serializers.ChoiceField(reports.SHOWS, required=False)


class ResumeScan(serializers.Serializer[Any]):
    budget = serializers.CharField(required=False, help_text="A new total, such as 2m or $5.")


class Scans(ApiView):
    @extend_schema(
        summary="List scans, newest first",
        operation_id="scans_list",
        parameters=[ScanListQuery],
        responses=_OBJECT,
    )
    def get(self, request: Request) -> Response:
        listed = access.scans_for(self.user).filter(**self.valid(ScanListQuery, request.query_params))
        return self.get_paginated_response(
            list(map(reports.summary_json, self.paginate_queryset(listed) or ()))
        )

    @extend_schema(
        summary="Start a scan",
        parameters=[ScanQuery],
        request=_OBJECT,
        responses={200: _OBJECT, 201: _OBJECT},
    )
    def post(self, request: Request) -> Response:
        asked = self.valid(ScanQuery, request.query_params.dict())
        if not isinstance(request.data, dict):
            raise ApiError(400, "invalid", "Send the scan's spec as a JSON object.")
        spec = parse_scan(request.data)
        role = access.role_to_run(calls_model=bool(spec.model))
        project = self.project(asked.get("project") or spec.project or "default", role)
        plan = lifecycle.plan_scan(spec, project, trusted=False)
        if asked["dry_run"]:
            return Response(lifecycle.preview(plan))
        return Response(
            reports.report_for(lifecycle.create_scan(plan, by=self.user, queued=True), self.user), 201
        )


class OneScan(ApiView):
    @extend_schema(summary="A scan's counts, and its check against people", responses=_OBJECT)
    def get(self, request: Request, scan_id: str) -> Response:
        return Response(reports.report_for(access.scan_for(self.user, scan_id), self.user))


class Results(ApiView):
    pagination_class = OldestFirst

    @extend_schema(summary="List a scan's results", parameters=[ResultsQuery], responses=_OBJECT)
    def get(self, request: Request, scan_id: str) -> Response:
        scan = access.scan_to_read(self.user, scan_id)
        check = Check(scan)
        shown = reports.results_shown(scan, check, **self.valid(ResultsQuery, request.query_params))
        page = self.paginate_queryset(shown) or ()
        return self.get_paginated_response([reports.result_json(result, scan, check) for result in page])


class ResultsFile(ApiView):
    @extend_schema(summary="A scan's results, as CSV", responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, scan_id: str) -> HttpResponse:
        return reports.results_csv(access.scan_to_read(self.user, scan_id))


class Stop(ApiView):
    @extend_schema(summary="Stop a scan", request=None, responses=_OBJECT)
    def post(self, request: Request, scan_id: str) -> Response:
        scan = access.scan_to_control(self.user, scan_id)
        lifecycle.stop(scan, **self.valid(NoFields), by=self.user)
        return Response(reports.report_for(scan, self.user))


class Resume(ApiView):
    @extend_schema(summary="Resume a scan, and try its failures again", request=ResumeScan, responses=_OBJECT)
    def post(self, request: Request, scan_id: str) -> Response:
        scan = access.scan_to_control(self.user, scan_id)
        lifecycle.resume(scan, read_budget(self.valid(ResumeScan).get("budget")), by=self.user, queued=True)
        return Response(reports.report_for(scan, self.user))
