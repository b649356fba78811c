"""Runs as people use them: list, start, seat members, close, and examine the record."""

from dataclasses import asdict
from typing import Any, cast

from django.db.models import Q
from django.db.models.functions import Length
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Entry, Role
from boards.posts import Refusal
from boards.reading import records
from runs.access import runs_for
from runs.api.post_views import PAGE_CHARS
from runs.evidence.entries import shown_entry
from runs.kit.api import response_schemas
from runs.kit.api.base import ApiView, NoFields
from runs.kit.api.errors import ApiError
from runs.kit.api.formats import SpecParser
from runs.kit.run_filters import RunFilter
from runs.kit.run_json import run_json, run_line_json
from runs.live.sizes import count_within
from runs.models import Run
from runs.record.verification import verify_run
from runs.spec.run import RunSpec, parse_spec
from runs.starting.actions import close_as_owner, start_run
from runs.starting.seats import seat_member


class Member(serializers.Serializer[Any]):
    name = serializers.CharField(trim_whitespace=False)


class EntriesQuery(serializers.Serializer[Any]):
    cursor = serializers.IntegerField(default=0, min_value=0, max_value=2**53, help_text="The last seq read.")
    limit = serializers.IntegerField(default=200, min_value=1, max_value=1000)
    type = serializers.CharField(required=False, help_text="Such as `turn`, `delivery` or `refusal`.")
    member = serializers.CharField(required=False)


class RunsView(ApiView):
    parser_classes = [SpecParser]
    queryset = Run.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = RunFilter

    @extend_schema(
        summary="List runs, newest first",
        operation_id="runs_list",
        filters=True,
        parameters=[OpenApiParameter("cursor", str), OpenApiParameter("limit", int, default=50)],
        responses=response_schemas.Runs,
    )
    def get(self, request: Request) -> Response:
        runs = runs_for(self.user).defer("spec_data", "goal")
        # With no joins, the database stops at a page's worth of each project's newest runs.
        rows = self.paginate_queryset(self.filter_queryset(runs).values("pk", "created_at")) or []
        by_id = runs.in_bulk([row["pk"] for row in rows])
        page = [by_id[row["pk"]] for row in rows]
        return self.get_paginated_response([_in_project(run, run_line_json(run)) for run in page])

    @extend_schema(
        summary="Start a run",
        parameters=[OpenApiParameter("project", str, default="default")],
        request=RunSpec,
        responses={201: response_schemas.NewRun},
    )
    def post(self, request: Request) -> Response:
        """The spec may name only the models, commands and checks that the operator has defined."""
        project = self.project(request.query_params.get("project", "default"), Role.RUNNER)
        run, tokens = start_run(parse_spec(cast(Any, request.data)), project, by=self.user)
        return Response({**_whole(run), "tokens": tokens}, 201, headers={"Cache-Control": "no-store"})


class RunView(ApiView):
    @extend_schema(summary="Read a run and its votes", responses=response_schemas.Run)
    def get(self, request: Request, run_id: str) -> Response:
        return Response(_whole(self.run()))


class MembersView(ApiView):
    @extend_schema(summary="Add a seat", request=Member, responses={201: response_schemas.NewSeat})
    def post(self, request: Request, run_id: str) -> Response:
        """For an open run that has no roster."""
        run, name = self.run(Role.RUNNER), self.valid(Member)["name"]
        token = seat_member(run, name, by=self.user)
        if isinstance(token, Refusal):
            raise ApiError(422, token.code, token.error)
        return Response(
            {"ok": True, "name": name, "token": token}, 201, headers={"Cache-Control": "no-store"}
        )


class CloseView(ApiView):
    @extend_schema(summary="Close a run", request=None, responses=response_schemas.Run)
    def post(self, request: Request, run_id: str) -> Response:
        """A run that has already ended keeps its end reason."""
        close_as_owner(self.run(Role.RUNNER), **self.valid(NoFields), by=self.user)
        return Response(_whole(self.run()))


class EntriesView(ApiView):
    @extend_schema(summary="Read the evidence", parameters=[EntriesQuery], responses=response_schemas.Entries)
    def get(self, request: Request, run_id: str) -> Response:
        """The entries of the chain in order: the spec, posts, deliveries, turns, refusals, checks."""
        run, query = self.run(), self.valid(EntriesQuery, request.query_params)
        after, limit = query.pop("cursor"), query.pop("limit")
        found = Entry.objects.filter(board_id=run.id, seq__gt=after, **query).order_by("seq")
        sizes = list(found.values_list("seq", Length("body") + Length("texts"))[: limit + 1])
        fitting = count_within((size for _, size in sizes), PAGE_CHARS)
        chosen = sizes[: min(limit, fitting)]
        cursor = chosen[-1][0] if chosen else after
        page = records(run.id, Q(seq__lte=cursor, **query), after=after)
        entries = [asdict(shown_entry(run.id, entry)) for entry in page]
        return Response({"entries": entries, "cursor": cursor, "more": len(sizes) > len(chosen)})


class VerifyView(ApiView):
    @extend_schema(
        summary="Verify the record",
        parameters=[OpenApiParameter("head", str, description="A saved hash that must be in the chain.")],
        responses=response_schemas.Verdict,
    )
    def get(self, request: Request, run_id: str) -> Response:
        return Response(verify_run(self.run(), request.query_params.get("head") or None).as_json())


def _whole(run: Run) -> dict[str, Any]:
    return _in_project(run, run_json(run))


def _in_project(run: Run, shown: dict[str, Any]) -> dict[str, Any]:
    return {**shown, "project": run.project.slug}
