"""Puts Django's sign-in signals on the audit trail."""

from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest

from runs.audit.trail import add_to_trail
from swarmboard.accounts.throttling import client_address


def signed_in(request: HttpRequest, user: User, **signal: Any) -> None:
    add_to_trail("signed_in", user, address=client_address(request))


def signed_out(user: User | None, **signal: Any) -> None:
    if user:
        add_to_trail("signed_out", user)


def failed(credentials: dict[str, str], request: HttpRequest | None = None, **signal: Any) -> None:
    # The trail cannot be pruned, so it leaves out floods, and unknown names, which are often passwords.
    name = credentials.get("username")
    if (
        request
        and not getattr(request, "axes_locked_out", False)
        and User.objects.filter(username=name).exists()
    ):
        add_to_trail("sign_in_failed", AnonymousUser(), user=name, address=client_address(request))
