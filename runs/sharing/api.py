from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.kit.api.base import ApiView
from runs.sharing import links


class ShareLinkSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    label = serializers.CharField(max_length=100, default="", allow_blank=True)  # type: ignore[assignment]
    days = serializers.IntegerField(
        min_value=1, max_value=links.MOST_DAYS, default=links.DEFAULT_DAYS, write_only=True
    )
    created_by = serializers.CharField(read_only=True)
    expires_at = serializers.DateTimeField(read_only=True)


class NewShareLinkSerializer(ShareLinkSerializer):
    url = serializers.URLField(read_only=True, help_text="Shown this once.")


@extend_schema(tags=["sharing"])
class ShareLinks(ApiView):
    pagination_class = None

    @extend_schema(responses=ShareLinkSerializer(many=True))
    def get(self, request: Request, run_id: str) -> Response:
        """The run's share links that still work. For runners."""
        return Response(ShareLinkSerializer(links.live_links(self.run(Role.RUNNER)), many=True).data)

    @extend_schema(request=ShareLinkSerializer, responses={201: NewShareLinkSerializer})
    def post(self, request: Request, run_id: str) -> Response:
        """Make a link that shows the run, without gold, prompts or raw replies, to anyone who holds it."""
        run = self.run(Role.RUNNER)
        link, secret = links.create_share_link(run, by=self.user, **self.valid(ShareLinkSerializer))
        return Response({**ShareLinkSerializer(link).data, "url": links.share_url(run, secret)}, 201)


@extend_schema(tags=["sharing"])
class OneShareLink(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, run_id: str, link_id: int) -> Response:
        """Revoke a share link. For runners."""
        links.revoke_share_link(self.run(Role.RUNNER), link_id, by=self.user)
        return Response(status=204)
