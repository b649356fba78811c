"""Makes and revokes the links that open one run, read-only, to someone who is not signed in."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from boards.tokens import digest, new_secret
from runs.audit.trail import add_to_trail
from runs.models import Run, ShareLink
from runs.system.address import public_url

DEFAULT_DAYS = 7
MOST_DAYS = 365


def live_links(run: Run) -> QuerySet[ShareLink]:
    return run.share_links.live().select_related("created_by").order_by("-pk")


@transaction.atomic
def create_share_link(
    run: Run, *, by: User, days: int = DEFAULT_DAYS, label: str = ""
) -> tuple[ShareLink, str]:
    secret, expiry = new_secret(), timezone.now() + timedelta(days=days)
    link = run.share_links.create(digest=digest(secret), expires_at=expiry, label=label, created_by=by)
    add_to_trail("share_link_created", by, run=run, link=link.pk, label=label, days=days)
    return link, secret


def share_url(run: Run, secret: str) -> str:
    return f"{public_url()}{run.get_absolute_url()}?share={secret}"


@transaction.atomic
def revoke_share_link(run: Run, link_id: int, *, by: User) -> None:
    if not run.share_links.filter(pk=link_id).end():
        raise Http404("There is no such share link.")
    add_to_trail("share_link_revoked", by, run=run, link=link_id)
