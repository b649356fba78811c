"""Who is calling. A user token sets `request.user`; a member token leaves it anonymous."""

from django.contrib.auth.models import AnonymousUser, User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView

from boards.models import Token
from boards.tokens import find_token

BAD_TOKEN = "Send a token as 'Authorization: Bearer TOKEN'. This one is missing, unknown or revoked."


def bearer_secret(authorization: str) -> str:
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def bearer_token(authorization: str) -> Token | None:
    secret = bearer_secret(authorization)
    return find_token(secret) if secret else None


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User | AnonymousUser, Token]:
        token = bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))
        if token is None:
            raise AuthenticationFailed(BAD_TOKEN)
        return token.user or AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class IsPerson(BasePermission):
    message = "A member token can read its seat and its posts, post, and use keys. This needs a user token."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return request.user.is_authenticated
