"""Ingest tokens by API, for setting up a program from a script."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.kit.api.base import ApiView
from runs.traces import tokens
from runs.traces.models import IngestToken


class IngestTokenSerializer(serializers.ModelSerializer[IngestToken]):
    created_by = serializers.CharField(source="created_by.username", read_only=True)

    class Meta:
        model = IngestToken
        fields = ("id", "name", "created_by", "created_at")


class NewIngestTokenSerializer(IngestTokenSerializer):
    token = serializers.CharField(read_only=True, help_text="It is shown only this once.")
    environment = serializers.DictField(child=serializers.CharField(), read_only=True)

    class Meta(IngestTokenSerializer.Meta):
        fields = (*IngestTokenSerializer.Meta.fields, "token", "environment")  # type: ignore[assignment]


class IngestTokens(ApiView):
    pagination_class = None

    @extend_schema(summary="List ingest tokens", responses=IngestTokenSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Your own, or as an admin all of the project's."""
        listed = tokens.revocable_by(self.user, self.project(slug, Role.RUNNER))
        return Response(IngestTokenSerializer(listed, many=True).data)

    @extend_schema(
        summary="Make an ingest token",
        request=IngestTokenSerializer,
        responses={201: NewIngestTokenSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """It can send spans to `POST /v1/traces`, for this project, and do nothing else."""
        project = self.project(slug, Role.RUNNER)
        name = self.valid(IngestTokenSerializer).get("name", "")
        token, secret = tokens.create_token(project, name, by=self.user)
        shown_once = {"token": secret, "environment": tokens.exporter_settings(secret)}
        return Response({**IngestTokenSerializer(token).data, **shown_once}, 201)


class OneIngestToken(ApiView):
    @extend_schema(summary="Revoke an ingest token", responses={204: None})
    def delete(self, request: Request, slug: str, token_id: int) -> Response:
        tokens.revoke_token(self.project(slug, Role.RUNNER), token_id, by=self.user)
        return Response(status=204)
