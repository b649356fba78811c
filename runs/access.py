"""The one gate between a person and a run. Pages, the API, sockets, search and export all use it."""

from collections.abc import Sequence

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from boards.models import Project, Role
from boards.posts import Posted
from boards.text import storable
from boards.tokens import digest
from runs.models import Run, SharedRun, ShareLink

type Person = User | AnonymousUser


def projects_for(user: Person, role: Role = Role.VIEWER) -> QuerySet[Project]:
    """Those in which the person has at least this role. Operators have every role everywhere."""
    if not isinstance(user, User) or not user.is_active:
        return Project.objects.none()
    if user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__user=user, memberships__role__in=Role(role).and_above)


def projects_to_add_to(user: Person) -> QuerySet[Project]:
    """Those in which the person can start a run or an experiment, or import one."""
    return projects_for(user, Role.RUNNER).filter(archived_at=None)


def require_not_archived(project: Project) -> None:
    if project.archived_at:
        raise PermissionDenied(f"Project {project.slug} is archived. An admin can restore it, on its page.")


def signed_in(request: HttpRequest) -> User:
    """The person behind a view that requires sign-in, as every view does unless it says otherwise."""
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def runs_for(user: Person) -> QuerySet[Run]:
    return Run.objects.filter(project__in=projects_for(user)).select_related("board", "project")


def project_for(user: Person, slug: str, role: Role = Role.VIEWER) -> Project:
    """A project that the person may not see is a 404, like one that does not exist."""
    project = projects_for(user).filter(slug=storable(slug)).first()
    if project is None:
        raise Http404("There is no such project.")
    require(user, project, role)
    return project


def run_for(user: Person, run_id: str, role: Role = Role.VIEWER) -> Run:
    """A run that the person may not see is a 404, like one that does not exist."""
    run = runs_for(user).filter(pk=storable(run_id)).first()
    if run is None:
        raise Http404("There is no such run.")
    if role != Role.VIEWER:
        require(user, run.project, role)
    return run


def run_to_read(user: Person, run_id: str, share_secret: str | None) -> Run:
    """`run_for`, for the views that a share link opens too. Through a link it gives a `SharedRun`."""
    try:
        return run_for(user, run_id)
    except Http404:
        links = ShareLink.objects.live().filter(run_id=storable(run_id), created_by__is_active=True)
        if share_secret and links.filter(digest=digest(share_secret)).exists():
            return SharedRun.objects.select_related("board").get(pk=run_id)
        raise


def is_shared(run: Run) -> bool:
    return isinstance(run, SharedRun)


def posts_to_show(run: Run, posts: Sequence[Posted]) -> list[Posted]:
    """Hides the posts that are prompts from a share link. Every page that a link opens must use it."""
    return run.shown(posts) if isinstance(run, SharedRun) else list(posts)


def share_cookie(run_id: str) -> str:
    """The name of the cookie that carries a link's secret on to the run's other tabs and its socket."""
    return f"share_{run_id}"


def may(user: Person, project: Project, role: Role) -> bool:
    return projects_for(user, role).filter(pk=project.pk).exists()


def require(user: Person, project: Project, role: Role) -> None:
    if not may(user, project, role):
        raise PermissionDenied(f"This needs the {role} role in project {project.slug}.")
