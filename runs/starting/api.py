"""What a run may be started with, the tokens of its external members, and who holds its keys."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.kit.api.base import ApiView
from runs.spec.harness import HARNESS_MODES
from runs.spec.server_config import load_operator
from runs.starting import held_keys, seats
from runs.starting.actions import projects_to_start_in


class OfferSerializer(serializers.Serializer[Any]):
    models = serializers.ListField(child=serializers.CharField())
    commands = serializers.ListField(child=serializers.CharField())
    checks = serializers.ListField(child=serializers.CharField())
    harness_modes = serializers.ListField(child=serializers.CharField())
    ceilings = serializers.DictField(child=serializers.IntegerField())


class MemberTokenSerializer(serializers.Serializer[Any]):
    member = serializers.CharField(max_length=64)
    issued_at = serializers.DateTimeField(read_only=True)
    revoked = serializers.BooleanField(read_only=True)


class NewMemberTokenSerializer(serializers.Serializer[Any]):
    member = serializers.CharField()
    token = serializers.CharField(help_text="Shown this once.")


class HeldKeySerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    holder = serializers.CharField(allow_null=True)
    post = serializers.CharField(allow_null=True, help_text="The post that last took or released it.")
    forced = serializers.BooleanField(help_text="It was released because its holder was dropped.")


class Offer(ApiView):
    @extend_schema(summary="List what a spec may name", responses=OfferSerializer)
    def get(self, request: Request) -> Response:
        """The names that the operator has defined, and never what they stand for. For runners."""
        projects_to_start_in(self.user)
        operator = load_operator()
        names = operator.names()
        return Response({**names, "harness_modes": list(HARNESS_MODES), "ceilings": dict(operator.ceilings)})


class MemberTokens(ApiView):
    pagination_class = None

    @extend_schema(summary="List the external members' tokens", responses=MemberTokenSerializer(many=True))
    def get(self, request: Request, run_id: str) -> Response:
        return Response(MemberTokenSerializer(seats.external_seats(self.run(Role.RUNNER)), many=True).data)

    @extend_schema(
        summary="Replace a member's token",
        request=MemberTokenSerializer,
        responses={201: NewMemberTokenSerializer},
    )
    def post(self, request: Request, run_id: str) -> Response:
        """The member's earlier token stops working."""
        run, member = self.run(Role.RUNNER), self.valid(MemberTokenSerializer)["member"]
        token = seats.replace_token(run, member, by=self.user)
        return Response({"member": member, "token": token}, 201, headers={"Cache-Control": "no-store"})


class OneMemberToken(ApiView):
    @extend_schema(summary="Revoke a member's token", responses={204: None})
    def delete(self, request: Request, run_id: str, member: str) -> Response:
        seats.revoke_token(self.run(Role.RUNNER), member, by=self.user)
        return Response(status=204)


class Keys(ApiView):
    pagination_class = None

    @extend_schema(summary="See who holds which key", responses=HeldKeySerializer(many=True))
    def get(self, request: Request, run_id: str) -> Response:
        return Response([asdict(key) for key in held_keys.keys_of(self.run())])
