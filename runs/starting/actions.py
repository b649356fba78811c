"""What a person does to a run, by page or by API. Each action and its audit event are stored together."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from boards.models import Project
from boards.posts import PERSON_PREFIX, Outcome
from boards.writer import write
from runs.access import Person, projects_to_add_to, require_not_archived
from runs.audit.trail import add_to_trail
from runs.engine.lifecycle import close_on, create_run, external_tokens
from runs.engine.posting import Poster
from runs.members.confining import check_confinable
from runs.members.readiness import check_settings
from runs.models import Run
from runs.spec.run import RunSpec
from runs.spec.trust import check_trust
from runs.tasks import enqueue


def author_name(user: User) -> str:
    return PERSON_PREFIX + user.username


def projects_to_start_in(user: Person) -> QuerySet[Project]:
    projects = projects_to_add_to(user)
    if not projects.exists():
        raise PermissionDenied("Starting a run needs the runner role in a project that is not archived.")
    return projects


def start_run(spec: RunSpec, project: Project, *, by: User) -> tuple[Run, dict[str, str]]:
    """The run, and its external members' tokens. The spec is never trusted: this raises `SpecError`."""
    require_not_archived(project)
    check_trust(spec, trusted=False)
    check_confinable(spec)
    # Before the transaction, as it may load a provider's library.
    check_settings(spec)
    with transaction.atomic():
        run = create_run(spec, project, by=by)
        enqueue(run)
        return run, external_tokens(run)


def close_as_owner(run: Run, *, by: User) -> None:
    """Does nothing to a run that has already ended."""
    with write(run.id) as board:
        if not board.state.closed:
            close_on(board, run, "owner", by=by.username)
            add_to_trail("run_closed", by, run=run)
    run.refresh_from_db()


def intervene(run: Run, draft: object, *, by: User) -> Outcome:
    with write(run.id) as board:
        return Poster(run, board, author_name(by)).post(draft)
