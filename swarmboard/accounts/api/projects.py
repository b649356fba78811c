from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Project, Role, Token
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from swarmboard.accounts import invitations, roles
from swarmboard.accounts.api import serializers


def projects_json(user: User) -> list[dict[str, object]]:
    return [_project_json(project, role) for project, role in roles.with_roles(user)]


def _project_json(project: Project, role: str) -> dict[str, object]:
    return {
        "slug": project.slug,
        "name": project.name,
        "role": str(role),
        "archived": bool(project.archived_at),
    }


@extend_schema(tags=["projects"])
class Projects(ApiView):
    pagination_class = None

    @extend_schema(responses=serializers.ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The projects that you are in."""
        return Response(projects_json(self.user))

    @extend_schema(request=serializers.ProjectSerializer, responses={201: serializers.ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Make a project, with you as its admin. For operators."""
        roles.require_operator(self.user)
        fields = self.valid(serializers.ProjectSerializer)
        try:
            made = roles.create_project(**fields, by=self.user)
        except ValidationError as error:
            raise ApiError(409, "duplicate", error.messages[0]) from None
        return Response(_project_json(made, Role.ADMIN), 201)


@extend_schema(tags=["projects"])
class OneProject(ApiView):
    @extend_schema(request=serializers.ProjectChangeSerializer, responses=serializers.ProjectSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Rename, archive or restore a project. For admins."""
        project = self.project(slug, Role.ADMIN)
        roles.change_project(project, **self.valid(serializers.ProjectChangeSerializer), by=self.user)
        return Response(_project_json(project, Role.ADMIN))


@extend_schema(tags=["projects"])
class People(ApiView):
    pagination_class = None

    @extend_schema(responses=serializers.PersonSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Who is in a project, and their roles."""
        return Response(serializers.PersonSerializer(roles.people_in(self.project(slug)), many=True).data)


@extend_schema(tags=["projects"])
class Person(ApiView):
    serializer_class = serializers.PersonSerializer

    @extend_schema(responses=serializers.ChangedPersonSerializer)
    def put(self, request: Request, slug: str, username: str) -> Response:
        """Change a person's role. For admins."""
        role = self.valid(serializers.PersonSerializer)["role"]
        ended = serializers.EndedSeatSerializer(self._change(slug, username, Role(role)), many=True)
        return Response({"username": username, "role": role, "ended_seats": ended.data})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, username: str) -> Response:
        """Remove a person, as an admin, or leave."""
        self._change(slug, username, None)
        return Response(status=204)

    def _change(self, slug: str, username: str, role: Role | None) -> list[Token]:
        try:
            return roles.change_role(self.project(slug), username, role, by=self.user)
        except ValidationError as error:
            raise ApiError(409, str(error.code), error.messages[0]) from None


@extend_schema(tags=["projects"])
class Invitations(ApiView):
    pagination_class = None

    @extend_schema(responses=serializers.InvitationSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The invitations that can still be used. For admins."""
        waiting = invitations.open_invitations(self.project(slug, Role.ADMIN))
        return Response(serializers.InvitationSerializer(waiting, many=True).data)

    @extend_schema(
        request=serializers.InvitationSerializer, responses={201: serializers.NewInvitationSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make a link that lets one person join within 7 days. For admins."""
        project = self.project(slug, Role.ADMIN)
        made, url = invitations.invite(project, **self.valid(serializers.InvitationSerializer), by=self.user)
        return Response({**serializers.InvitationSerializer(made).data, "url": url}, 201)


@extend_schema(tags=["projects"])
class OneInvitation(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, invitation_id: int) -> Response:
        """Revoke an invitation. For admins."""
        invitations.revoke_invitation(self.project(slug, Role.ADMIN), invitation_id, by=self.user)
        return Response(status=204)


@extend_schema(tags=["projects"])
class Acceptance(ApiView):
    @extend_schema(request=serializers.AcceptanceSerializer, responses=serializers.ProjectSerializer)
    def post(self, request: Request) -> Response:
        """Accept an invitation."""
        secret = self.valid(serializers.AcceptanceSerializer)["url"].rstrip("/").rpartition("/")[2]
        invitation = invitations.find_invitation(secret)
        invitations.accept(invitation, self.user)
        return Response(next(p for p in projects_json(self.user) if p["slug"] == invitation.project.slug))
