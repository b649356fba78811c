"""Works out from the audit trail who was given each member token, and ends those of people who have left."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def name_holders(apps: Any, schema_editor: Any) -> None:
    tokens, people = apps.get_model("boards", "Token").objects, apps.get_model("auth", "User").objects
    events = apps.get_model("audit", "AuditEvent").objects.filter(action__in=("run_started", "token_created"))
    # In order: a seat's only live token is the one that was given last.
    for event in events.exclude(run="").exclude(actor="").order_by("pk").iterator():
        seats = event.details.get("tokens_for", [event.details.get("member")])
        holder = people.filter(username=event.actor).first()
        tokens.filter(board_id=event.run, member__in=seats, revoked_at=None).update(given_to=holder)

    runners = apps.get_model("boards", "Membership").objects.filter(role__in=("runner", "admin"))
    runs = apps.get_model("runs", "Run").objects
    for holder in people.filter(seat_tokens__isnull=False).distinct():
        held = tokens.filter(given_to=holder, revoked_at=None)
        if holder.is_active and holder.is_superuser:
            continue
        if holder.is_active:
            projects = runners.filter(user=holder).values("project")
            held = held.exclude(board_id__in=runs.filter(project__in=projects).values("pk"))
        held.update(revoked_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_sign_in_link_created_by"),
        ("audit", "0001_initial"),
        ("boards", "0002_token_given_to"),
        ("runs", "0001_initial"),
    ]

    operations = [migrations.RunPython(name_holders, migrations.RunPython.noop)]
