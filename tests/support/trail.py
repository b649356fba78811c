"""Reads the site's audit trail."""

from runs.audit.models import AuditEvent


def events(action):
    return list(AuditEvent.objects.filter(action=action).order_by("pk"))
