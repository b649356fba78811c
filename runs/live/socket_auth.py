"""Who may hold a socket open. It is decided at the handshake, and again whenever their rights change."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.utils import timezone

from boards.models import Membership, Token
from boards.tokens import digest
from runs import access
from runs.kit.api.authentication import bearer_secret, bearer_token
from runs.live import threads
from runs.live.feed import patiently
from runs.live.hub import keep_running
from runs.models import ShareLink

REVIEW_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Credentials:
    run_id: str
    authorization: str
    session_key: str
    share_secret: str

    @classmethod
    def of(cls, request: HttpRequest, run_id: str) -> Self:
        # A browser sends its cookies with a socket that any site opens.
        cookies = request.COOKIES if _is_from_this_site(request) else {}
        share = request.GET.get("share") or cookies.get(access.share_cookie(run_id), "")
        session_key = cookies.get(settings.SESSION_COOKIE_NAME, "")
        authorization = request.headers.get("Authorization", "")
        return cls(run_id, authorization, session_key if session_key.isalnum() else "", share)


@dataclass(frozen=True, slots=True)
class Pass:
    credentials: Credentials
    user_id: int | None = None
    member: str | None = None
    shared: bool = False


def admit(credentials: Credentials) -> Pass | None:
    token = bearer_token(credentials.authorization)
    if token and token.user is None:
        return Pass(credentials, member=token.member) if token.board_id == credentials.run_id else None
    user = token.user if token and token.user else _signed_in(credentials.session_key)
    try:
        run = access.run_to_read(user, credentials.run_id, credentials.share_secret)
    except Http404:
        return None
    return Pass(credentials, user.pk, shared=access.is_shared(run))


class Doorkeeper:
    """Asks `admit` again only where a row that it depends on has changed, so a crowd costs little."""

    def __init__(self) -> None:
        self._holders: dict[Pass, set[Callable[[], None]]] = {}
        self._grounds: dict[Pass, object] = {}
        self._task = keep_running(self._review)

    @contextmanager
    def watching(self, held: Pass, turn_out: Callable[[], None]) -> Iterator[None]:
        self._holders.setdefault(held, set()).add(turn_out)
        try:
            yield
        finally:
            self._holders[held].discard(turn_out)
            if not self._holders[held]:
                del self._holders[held]

    async def _review(self) -> None:
        await asyncio.sleep(REVIEW_SECONDS)
        passes = list(self._holders)
        grounds = await patiently(lambda: threads.readers.run(_grounds, passes)) if passes else {}
        for held, found in list(grounds.items()):
            if found != self._grounds.get(held) and not await self._still_holds(held):
                del grounds[held]
                for turn_out in tuple(self._holders.get(held, ())):
                    turn_out()
        self._grounds = grounds

    async def _still_holds(self, held: Pass) -> bool:
        return await patiently(lambda: threads.readers.run(admit, held.credentials)) == held


@cache
def doorkeeper() -> Doorkeeper:
    return Doorkeeper()


def _grounds(passes: Sequence[Pass]) -> dict[Pass, object]:
    users = [held.user_id for held in passes]
    given = [held.credentials for held in passes]
    tokens = [each.authorization and digest(bearer_secret(each.authorization)) for each in given]
    links = [each.share_secret and digest(each.share_secret) for each in given]
    sessions = [each.session_key for each in given]
    columns = (
        _rows(Token.objects.all(), "digest", tokens, "revoked_at"),
        _rows(Session.objects.filter(expire_date__gt=timezone.now()), "pk", sessions, "session_data"),
        _rows(User.objects.all(), "pk", users, "is_active", "is_superuser", "password"),
        _rows(Membership.objects.all(), "user_id", users, "project_id", "role"),
        _rows(ShareLink.objects.live(), "digest", links, "created_by__is_active"),
    )
    return dict(zip(passes, zip(*columns, strict=True), strict=True))


def _rows(table: QuerySet[Any], key: str, keys: Sequence[object], *fields: str) -> list[set[Any]]:
    """For each key, the rows that have it."""
    found = defaultdict(set)
    for row in table.filter(**{f"{key}__in": set(filter(None, keys))}).values_list(key, *fields):
        found[row[0]].add(row)
    return [found[each] for each in keys]


def _signed_in(session_key: str) -> User | AnonymousUser:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    return get_user(request)


def _is_from_this_site(request: HttpRequest) -> bool:
    """Raises `DisallowedHost`."""
    host, public, origin = request.get_host(), str(settings.PUBLIC_URL), request.headers.get("Origin")
    if public and origin == public:
        return True
    return origin == f"http://{host}" and public != f"https://{host}"
