from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Token
from runs.kit.api.base import ApiView
from swarmboard.accounts import user_tokens
from swarmboard.accounts.api import serializers
from swarmboard.accounts.api.projects import projects_json
from swarmboard.accounts.forms import PasswordForm


@extend_schema(tags=["account"])
class Account(ApiView):
    serializer_class = serializers.AccountSerializer

    def get(self, request: Request) -> Response:
        """Whose token this is, and their roles."""
        user = self.user
        return Response(
            {"username": user.username, "operator": user.is_superuser, "projects": projects_json(user)}
        )


@extend_schema(tags=["account"])
class Password(ApiView):
    @extend_schema(request=serializers.PasswordSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Change your password. This signs your browsers out, and cancels your unused sign-in links."""
        if not self.user.has_usable_password():
            # Or whoever held a token could keep the account after the token was revoked.
            raise PermissionDenied(
                "A token cannot set an account's first password. Sign in by a link, and set it under Account."
            )
        given = self.valid(serializers.PasswordSerializer)
        twice = dict.fromkeys(("new_password1", "new_password2"), given["new_password"])
        form = PasswordForm(request._request, self.user, {**given, **twice})
        if not form.is_valid():
            raise ValidationError(
                {name.rstrip("12"): list(map(str, said)) for name, said in form.errors.items()}
            )
        form.save()
        return Response(status=204)


@extend_schema(tags=["account"])
class Tokens(ApiView):
    pagination_class = None

    @extend_schema(responses=serializers.UserTokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your tokens, without their secrets."""
        return Response(serializers.UserTokenSerializer(user_tokens.tokens_of(self.user), many=True).data)

    @extend_schema(
        request=serializers.UserTokenSerializer, responses={201: serializers.NewUserTokenSerializer}
    )
    def post(self, request: Request) -> Response:
        """Make a token that acts as you. It ends when you revoke the token that it was made with."""
        name = self.valid(serializers.UserTokenSerializer)["name"]
        token, secret = user_tokens.create_token(
            self.user, name, by=self.user, using=cast(Token, request.auth)
        )
        return Response({**serializers.UserTokenSerializer(token).data, "token": secret}, 201)


@extend_schema(tags=["account"])
class OneToken(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, token_id: int) -> Response:
        """Revoke one of your tokens."""
        user_tokens.revoke_token(self.user, token_id, by=self.user, using=cast(Token, request.auth))
        return Response(status=204)
