"""The tokens of members that join by themselves."""

from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from boards.models import Board, Token
from boards.posts import Refusal
from boards.tokens import issue_member_token
from runs.audit.trail import add_to_trail
from runs.models import Run
from runs.modes.open.seating import add_seat
from runs.spec.members import kind_of
from runs.spec.server_config import load_operator


@dataclass(frozen=True, slots=True)
class ExternalSeat:
    member: str
    issued_at: datetime
    revoked: bool


def takes_new_seats(run: Run) -> bool:
    is_open_here = run.has_spec and not (run.declared.gives_turns or run.imported or run.closed)
    return is_open_here and not run.spec_data.get("members")


def external_seats(run: Run) -> list[ExternalSeat]:
    """Only seats that were given a token: nobody may speak for a model, or for a member that is replayed."""
    driven = {member["name"] for member in run.spec_data.get("members", ()) if not kind_of(member).external}
    newest = {token.member: token for token in Token.objects.filter(board_id=run.id).order_by("pk")}
    return [
        ExternalSeat(name, token.created_at, token.revoked_at is not None)
        for name, token in newest.items()
        if name not in driven
    ]


@transaction.atomic
def seat_member(run: Run, name: str, *, by: User) -> str | Refusal:
    secret = add_seat(run, name, load_operator().ceilings.max_members, by=by)
    if isinstance(secret, str):
        add_to_trail("token_created", by, run=run, member=name)
    return secret


@transaction.atomic
def replace_token(run: Run, member: str, *, by: User) -> str:
    revoke_token(run, member, by=by)
    add_to_trail("token_created", by, run=run, member=member)
    return issue_member_token(run.id, member, by)


@transaction.atomic
def revoke_token(run: Run, member: str, *, by: User) -> None:
    # Locked, so that two replacements at once leave one token.
    Board.objects.select_for_update().get(pk=run.id)
    if member not in {seat.member for seat in external_seats(run)}:
        raise Http404("This run has no external member of that name.")
    if Token.objects.filter(board_id=run.id, member=member, revoked_at=None).update(
        revoked_at=timezone.now()
    ):
        add_to_trail("token_revoked", by, run=run, member=member)
