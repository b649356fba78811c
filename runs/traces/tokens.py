"""Ingest tokens, which let a program send spans to one project and do nothing else."""

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from boards.models import Project, Role
from boards.tokens import digest, new_secret
from runs.access import may
from runs.audit.trail import add_to_trail
from runs.system.address import public_url
from runs.traces.models import IngestToken

PREFIX = "sbi_"

# The ORM would take longer over this than over all the rest of a small request.
_FIND = f"""
    SELECT project.id, project.slug FROM traces_ingesttoken token
    JOIN boards_project project ON project.id = token.project_id
    JOIN auth_user maker ON maker.id = token.created_by_id
    WHERE token.digest = %s AND token.revoked_at IS NULL AND maker.is_active AND (
        maker.is_superuser OR EXISTS (
            SELECT 1 FROM boards_membership WHERE user_id = maker.id AND project_id = project.id
            AND role IN ({", ".join(f"'{role}'" for role in Role.RUNNER.and_above)})
        )
    )
"""


def project_of_ingest_token(secret: str) -> tuple[int, str] | None:
    """Returns its project's id and slug. A token works only while its maker is a runner there."""
    if not secret.startswith(PREFIX):
        return None
    with connection.cursor() as cursor:
        cursor.execute(_FIND, [digest(secret)])
        found: tuple[int, str] | None = cursor.fetchone()
    return found


def live_tokens(project: Project) -> QuerySet[IngestToken]:
    return project.ingest_tokens.filter(revoked_at=None).select_related("created_by").order_by("-pk")


def revocable_by(user: User, project: Project) -> QuerySet[IngestToken]:
    tokens = live_tokens(project)
    return tokens if may(user, project, Role.ADMIN) else tokens.filter(created_by=user)


@transaction.atomic
def create_token(project: Project, name: str, *, by: User) -> tuple[IngestToken, str]:
    secret = new_secret(PREFIX)
    token = project.ingest_tokens.create(digest=digest(secret), name=name, created_by=by)
    add_to_trail("ingest_token_created", by, project=project, token=token.pk, name=name)
    return token, secret


@transaction.atomic
def revoke_token(project: Project, token_id: int, *, by: User) -> None:
    token = revocable_by(by, project).filter(pk=token_id)
    if not token.exists():
        raise Http404("There is no such ingest token that you may revoke.")
    token.update(revoked_at=timezone.now())
    add_to_trail("ingest_token_revoked", by, project=project, token=token_id)


def end_ingest_tokens(project: Project, user: User) -> None:
    """For someone who is no longer a runner, so that their tokens stay ended if they become one again."""
    live_tokens(project).filter(created_by=user).update(revoked_at=timezone.now())


def exporter_settings(secret: str) -> dict[str, str]:
    """The standard variables that point an OpenTelemetry exporter here."""
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": public_url(),
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{secret}",
        # Swarmboard takes neither, and their exporters would complain.
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        # By default, spans are sent only every five seconds.
        "OTEL_BSP_SCHEDULE_DELAY": "200",
    }
