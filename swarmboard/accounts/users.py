"""Makes users, and the one-time links that sign them in."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from boards.models import Project, Role
from boards.tokens import digest, new_secret
from runs.audit.trail import add_to_trail
from swarmboard.accounts.models import SignInLink
from swarmboard.accounts.roles import set_role

LINK_LIFETIME = timedelta(hours=1)


def check_username(name: str) -> None:
    """Names stand in addresses, where a browser takes `..` for a step up."""
    if not any(map(str.isalnum, name)):
        raise ValidationError("A username needs a letter or a digit.")


@transaction.atomic
def ensure_user(name: str) -> tuple[User, bool]:
    """The user, and whether it is new. The first is the operator, and the admin of `default`."""
    name = User.normalize_username(name)
    User._meta.get_field("username").clean(name, None)
    check_username(name)
    # Locked, so that two commands at once cannot both make the first user.
    default, is_new = Project.objects.select_for_update().get_or_create(
        slug="default", defaults={"name": "Default"}
    )
    if is_new:
        add_to_trail("project_created", None, project=default)
    if user := User.objects.filter(username=name).first():
        return user, False
    if twin := User.objects.filter(username__iexact=name).first():
        raise ValidationError(f"There is already a user {twin.username}, which differs only in case.")
    first = not User.objects.exists()
    user = User.objects.create_user(name, is_staff=first, is_superuser=first)
    add_to_trail("user_created", None, user=name, operator=first)
    if first:
        set_role(default, user, Role.ADMIN, by=None)
    return user, True


@transaction.atomic
def sign_in_path(
    user: User, destination: str = "/", lifetime: timedelta = LINK_LIFETIME, *, by: User | None = None
) -> str:
    """A path that signs the user in once. Put the server's address before it."""
    secret = new_secret()
    expiry = timezone.now() + lifetime
    SignInLink.objects.create(
        digest=digest(secret), user=user, destination=destination, expires_at=expiry, created_by=by
    )
    add_to_trail("sign_in_link_created", by, user=user.username)
    return reverse("sign-in-link", args=[secret])


@transaction.atomic
def cancel_sign_in_links(links: QuerySet[SignInLink], *, by: User | None) -> int:
    """Ends those that could still be used, and returns how many there were."""
    unused = SignInLink.objects.live().filter(pk__in=links.values("pk"))
    holders = list(unused.values_list("user__username", flat=True))
    unused.end()
    for name in holders:
        add_to_trail("sign_in_link_cancelled", by, user=name)
    return len(holders)
