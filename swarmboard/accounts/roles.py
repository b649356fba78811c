"""Makes projects and changes who is in them. A project never loses its last admin."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from boards.models import Membership, Project, Role, Token
from boards.text import storable
from runs.access import may, projects_for, require
from runs.audit.trail import add_to_trail
from runs.models import ShareLink
from runs.traces.tokens import end_ingest_tokens
from swarmboard.accounts.seat_tokens import end_seat_tokens


def require_operator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the server's operator can make a project.")


@transaction.atomic
def create_project(slug: str, name: str, *, by: User) -> Project:
    project, new = Project.objects.get_or_create(slug=slug, defaults={"name": name})
    # An older archive may have both `vision` and `Vision`, so no constraint can say this.
    twin = Project.objects.filter(slug__iexact=slug).exclude(pk=project.pk).first()
    if taken := twin if new else project:
        raise ValidationError({"slug": f"There is already a project {taken.slug}. Choose another."})
    add_to_trail("project_created", by, project=project)
    set_role(project, by, Role.ADMIN, by=by)
    return project


@transaction.atomic
def change_project(
    project: Project, *, name: str | None = None, archived: bool | None = None, by: User
) -> None:
    """Renames, archives or restores it. The slug stays, as addresses and scripts hold it."""
    if name is not None and name != project.name:
        add_to_trail("project_renamed", by, project=project, before=project.name, after=name)
        project.name = name
        project.save(update_fields=["name"])
    if archived is not None and archived != bool(project.archived_at):
        add_to_trail("project_archived" if archived else "project_restored", by, project=project)
        project.archived_at = timezone.now() if archived else None
        project.save(update_fields=["archived_at"])


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None, *, by: User | None) -> list[Token]:
    """`None` removes the person from the project. Returns the tokens of live seats that this ended."""
    # Locked, so that two admins cannot each remove the other.
    Project.objects.select_for_update().get(pk=project.pk)
    before = project.memberships.filter(user=user).values_list("role", flat=True).first()
    if before == role:
        return []
    if before == Role.ADMIN and not has_other_admin(project, user):
        raise ValidationError(
            f"{user.username} is the only admin of {project.slug}. Make someone else an admin first.",
            code="last_admin",
        )
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    add_to_trail("role_changed", by, project=project, user=user.username, before=before, after=role)
    return end_access_beyond_role(project, user, by=by)


def has_other_admin(project: Project, user: User) -> bool:
    return project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(user=user).exists()


def end_access_beyond_role(project: Project, user: User, *, by: User | None) -> list[Token]:
    """Ends the links and member tokens through which someone who is removed could come back.

    Returns the ended tokens of seats in runs that are still going.
    """
    if not may(user, project, Role.ADMIN):
        project.invitations.filter(created_by=user).end()
    if may(user, project, Role.RUNNER):
        return []
    ShareLink.objects.filter(run__project=project, created_by=user).end()
    end_ingest_tokens(project, user)
    return end_seat_tokens(project, user, by=by)


def with_roles(user: User) -> list[tuple[Project, str]]:
    """Each project that the person can see, and their role there."""
    held = dict(user.memberships.values_list("project_id", "role"))
    archived_last = sorted(projects_for(user), key=lambda project: project.archived_at is not None)
    return [(p, Role.ADMIN if user.is_superuser else held[p.pk]) for p in archived_last]


def people_in(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by("user__username")


def change_role(project: Project, username: str, role: Role | None, *, by: User) -> list[Token]:
    """`set_role` at a person's request. Anyone may leave; only an operator adds someone uninvited."""
    if role is not None or username != by.username:
        require(by, project, Role.ADMIN)
    known = User.objects.all() if by.is_superuser else User.objects.filter(memberships__project=project)
    user = get_object_or_404(known, username=storable(username))
    if user.is_superuser and role != Role.ADMIN:
        raise ValidationError(f"{still_an_operator(user)} Nothing was changed.", code="operator")
    return set_role(project, user, role, by=by)


def still_an_operator(user: User) -> str:
    return (
        f"{user.username} is an operator, and so has every right in every project, whatever their role. "
        "Another operator can take those rights away in the admin."
    )
