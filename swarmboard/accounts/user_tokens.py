from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from boards.models import Token
from boards.tokens import digest, issue_user_token
from runs.audit.trail import add_to_trail
from swarmboard.accounts.models import TokenOrigin


def tokens_of(user: User) -> QuerySet[Token]:
    return user.tokens.filter(revoked_at=None).order_by("-pk")


@transaction.atomic
def create_token(user: User, name: str, *, by: User | None, using: Token | None = None) -> tuple[Token, str]:
    secret = issue_user_token(user, name)
    token = Token.objects.get(digest=digest(secret))
    if using:
        TokenOrigin.objects.create(token=token, made_with=using)
    add_to_trail("token_created", by, user=user.username, token=token.pk, name=name)
    return token, secret


@transaction.atomic
def revoke_token(user: User, token_id: int, *, by: User, using: Token | None = None) -> None:
    """Revokes a token and those that were made with it, or whoever stole it could keep one of those.

    When the request comes with one of these very tokens, a program is replacing its own, and the rest stay.
    """
    token = get_object_or_404(tokens_of(user), pk=token_id)
    family = with_those_made_with([token.pk])
    is_replacement = using is not None and using.pk in family
    for ended in [token] if is_replacement else tokens_of(user).filter(pk__in=family):
        ended.revoked_at = timezone.now()
        ended.save(update_fields=["revoked_at"])
        add_to_trail("token_revoked", by, user=user.username, token=ended.pk, name=ended.name)


def with_those_made_with(token_ids: Iterable[int]) -> set[int]:
    """The ids of these tokens, of those that were made with them, and so on."""
    family = newest = set(token_ids)
    while newest:
        newest = set(TokenOrigin.objects.filter(made_with__in=newest).values_list("token_id", flat=True))
        family = family | newest
    return family
