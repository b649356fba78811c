"""Links that give one person a role in a project."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from boards.models import Project, Role
from boards.tokens import digest, new_secret
from runs.access import may
from runs.audit.trail import add_to_trail
from runs.system.address import public_url
from swarmboard.accounts.models import Invitation
from swarmboard.accounts.roles import set_role

LIFETIME = timedelta(days=7)
ENDED = "This invitation was used, was revoked or has expired. Ask whoever sent it for a new one."


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return project.invitations.live().select_related("created_by").order_by("-pk")


@transaction.atomic
def invite(project: Project, role: str, label: str = "", *, by: User) -> tuple[Invitation, str]:
    """The invitation, and its URL, which cannot be shown again."""
    secret, expiry = new_secret(), timezone.now() + LIFETIME
    invitation = project.invitations.create(
        digest=digest(secret), expires_at=expiry, role=role, label=label, created_by=by
    )
    add_to_trail("invitation_created", by, project=project, invitation=invitation.pk, role=role, label=label)
    return invitation, public_url() + reverse("invitation", args=[secret])


@transaction.atomic
def revoke_invitation(project: Project, invitation_id: int, *, by: User) -> None:
    if not project.invitations.filter(pk=invitation_id).end():
        raise Http404(ENDED)
    add_to_trail("invitation_revoked", by, project=project, invitation=invitation_id)


def find_invitation(secret: str) -> Invitation:
    invitation = Invitation.objects.live().filter(digest=digest(secret)).first()
    if invitation is None or not may(invitation.created_by, invitation.project, Role.ADMIN):
        raise Http404(ENDED)
    return invitation


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Someone who already has the role keeps theirs, and leaves the link for whom it was meant."""
    project, role = invitation.project, Role(invitation.role)
    if project.memberships.filter(user=user, role__in=role.and_above).exists():
        return
    if not project.invitations.filter(pk=invitation.pk).end():
        raise Http404(ENDED)
    add_to_trail("invitation_accepted", user, project=project, invitation=invitation.pk)
    set_role(project, user, role, by=invitation.created_by)
