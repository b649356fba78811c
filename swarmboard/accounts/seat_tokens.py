"""The member tokens that a person was given, which end when they lose the role to be given them."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from boards.models import Project, Token
from boards.text import listed
from runs.audit.trail import add_to_trail
from runs.models import Status

MOST_LISTED = 100


def end_seat_tokens(project: Project, user: User, *, by: User | None) -> list[Token]:
    """Revokes them all, as even a closed run can be read. Returns those whose runs still need the seat."""
    tokens = list(_given_in(project).filter(given_to=user, revoked_at=None))
    Token.objects.filter(board__run__project=project, given_to=user, revoked_at=None).update(
        revoked_at=timezone.now()
    )
    runs = [(token, token.board.run) for token in tokens if token.board]
    for token, run in runs:
        add_to_trail("token_revoked", by, run=run, member=token.member, given_to=user.username)
    return [token for token, run in runs if not run.closed]


def seats_in_play(project: Project) -> list[Token]:
    """The newest token of each seat that a person was given, in the runs that have not ended."""
    tokens = _given_in(project).filter(board__run__status__in=(Status.QUEUED, Status.RUNNING))
    newest = {(token.board_id, token.member): token for token in tokens}
    return sorted(newest.values(), key=lambda token: token.revoked_at is None)[:MOST_LISTED]


def ended_seats_sentence(tokens: Iterable[Token]) -> str:
    seats = [f"{token.member} in run {token.board_id}" for token in tokens]
    if not seats:
        return ""
    return f"These seats now need new tokens, from their runs' Seats pages: {listed(seats, 20)}."


def _given_in(project: Project) -> QuerySet[Token]:
    tokens = Token.objects.filter(board__run__project=project, given_to__isnull=False)
    return tokens.select_related("board__run__project", "given_to").order_by("pk")
