"""Bearer tokens: shown once, stored as digests, revocable."""

import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, connection

from boards.models import Token

# In the order of the model's fields. The others load when they are asked for.
_COLUMNS = ("id", "user_id", "board_id", "member")
_FIND = f"SELECT {', '.join(_COLUMNS)} FROM boards_token WHERE digest = %s AND revoked_at IS NULL"


def digest(secret: str) -> str:
    # A fast hash is enough, as a 256-bit secret cannot be guessed.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def issue_user_token(user: User, name: str = "") -> str:
    return _issue("sbu_", user=user, name=name)


def issue_member_token(board_id: str, member: str, given_to: User | None = None) -> str:
    return _issue("sbm_", board_id=board_id, member=member, given_to=given_to)


def find_token(secret: str) -> Token | None:
    # Building this query in the ORM took a quarter of the time of a whole post.
    with connection.cursor() as cursor:
        cursor.execute(_FIND, [digest(secret)])
        row = cursor.fetchone()
    token = row and Token.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row)
    return token if token and (token.user is None or token.user.is_active) else None


def _issue(prefix: str, **owner: Any) -> str:
    secret = new_secret(prefix)
    Token.objects.create(digest=digest(secret), **owner)
    return secret
