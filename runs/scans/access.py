"""Who may see and do what with a scan."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from boards.models import Role
from runs.access import Person, projects_for, require
from runs.review.queues import blinding_queue
from runs.scans.models import Scan


def scans_for(user: Person) -> QuerySet[Scan]:
    return Scan.objects.filter(project__in=projects_for(user)).select_related("project", "label")


def scan_for(user: Person, scan_id: str) -> Scan:
    return get_object_or_404(scans_for(user), pk=scan_id)


def role_to_run(*, calls_model: bool) -> Role:
    """A question spends money, as a run does."""
    return Role.RUNNER if calls_model else Role.REVIEWER


def scan_to_control(user: Person, scan_id: str) -> Scan:
    scan = scan_for(user, scan_id)
    require(user, scan.project, role_to_run(calls_model=bool(scan.model)))
    return scan


def why_hidden(scan: Scan, user: Person) -> str:
    """Says why this person cannot see the scan's counts and results yet. It is empty if they can."""
    if queue := blinding_queue(user, [scan.label]):
        return f"You are labelling “{scan.label.name}” blind. Finish queue {queue.pk} to see what scans say."
    return ""


def scan_to_read(user: Person, scan_id: str) -> Scan:
    scan = scan_for(user, scan_id)
    if reason := why_hidden(scan, user):
        raise PermissionDenied(reason)
    return scan
