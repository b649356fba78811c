"""Makes projects and changes who is in them. A project never loses its last admin."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from boards.models import Membership, Project, Role
from boards.text import storable
from runs.access import may, projects_for, require
from runs.audit.trail import audit
from runs.models import ShareLink


def require_operator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the server's operator can make a project.")


@transaction.atomic
def create_project(slug: str, name: str, *, by: User) -> Project:
    project, new = Project.objects.get_or_create(slug=slug, defaults={"name": name})
    if not new:
        raise ValidationError({"slug": f"There is already a project {slug}. Choose another."})
    audit("project_created", by, project=project)
    set_role(project, by, Role.ADMIN, by=by)
    return project


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None, *, by: User | None) -> None:
    """`None` removes the person from the project."""
    # Locked, so that two admins cannot each remove the other.
    Project.objects.select_for_update().get(pk=project.pk)
    before = project.memberships.filter(user=user).values_list("role", flat=True).first()
    if before == role:
        return
    if before == Role.ADMIN and not has_other_admin(project, user):
        raise ValidationError(
            f"{user.username} is the only admin of {project.slug}. Make someone else an admin first.",
            code="last_admin",
        )
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    end_links_beyond_role(project, user)
    audit("role_changed", by, project=project, user=user.username, before=before, after=role)


def has_other_admin(project: Project, user: User) -> bool:
    return project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(user=user).exists()


def end_links_beyond_role(project: Project, user: User) -> None:
    """Otherwise someone who is removed could come back through a link of their own making."""
    if not may(user, project, Role.ADMIN):
        project.invitations.filter(created_by=user).end()
    if not may(user, project, Role.RUNNER):
        ShareLink.objects.filter(run__project=project, created_by=user).end()


def with_roles(user: User) -> list[tuple[Project, str]]:
    """Each project that the person can see, and their role there."""
    held = dict(user.memberships.values_list("project_id", "role"))
    return [(p, Role.ADMIN if user.is_superuser else held[p.pk]) for p in projects_for(user)]


def people_in(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by("user__username")


def change_role(project: Project, username: str, role: Role | None, *, by: User) -> None:
    """`set_role` at a person's request. Anyone may leave; only an operator adds someone uninvited."""
    if role is not None or username != by.username:
        require(by, project, Role.ADMIN)
    known = User.objects.all() if by.is_superuser else User.objects.filter(memberships__project=project)
    set_role(project, get_object_or_404(known, username=storable(username)), role, by=by)
