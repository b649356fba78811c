"""The site's audit trail, which is kept apart from the boards' chains."""

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser

from boards.models import Project
from boards.text import storable
from runs.audit.models import AuditEvent
from runs.models import Run


def add_to_trail(
    action: str,
    by: AbstractBaseUser | AnonymousUser | None,
    *,
    run: Run | None = None,
    project: Project | None = None,
    **details: object,
) -> None:
    """Call it in the transaction of the action. `by` is None on the command line. Never pass a secret."""
    project = project or (run.project if run else None)
    AuditEvent.objects.create(
        action=action,
        actor="" if by is None else by.get_username() or "(not signed in)",
        project=project.slug if project else "",
        run=run.id if run else "",
        details={name: storable(v) if isinstance(v, str) else v for name, v in details.items()},
    )
