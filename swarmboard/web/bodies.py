"""How large a request's body may be. It is decided from the headers, before the body is read."""

from collections.abc import Iterable
from io import BytesIO

from django.contrib.auth import get_user
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.urls import Resolver404, resolve

from boards.models import Role
from runs.access import projects_for
from runs.kit.api.authentication import BAD_TOKEN, bearer_secret, bearer_token
from runs.kit.api.errors import ApiError
from runs.kit.api.json_input import MAX_BODY_BYTES
from runs.traces.receiver import receive_traces
from runs.traces.tokens import project_of_ingest_token


def body_limit(path: str) -> int:
    """A view that takes uploads has a `max_body_bytes` of its own."""
    view = _view_at(path)
    return int(getattr(getattr(view, "view_class", view), "max_body_bytes", MAX_BODY_BYTES))


def upload_refusal(path: str, headers: Iterable[tuple[bytes, bytes]]) -> ApiError | None:
    """Only someone who may import somewhere gets to fill the disk. The view checks the project."""
    request = ASGIRequest({"method": "POST", "path": "/", "headers": headers}, BytesIO())
    SessionMiddleware(lambda _: HttpResponse()).process_request(request)
    if project_of_ingest_token(bearer_secret(request.headers.get("Authorization", ""))):
        return None if _view_at(path) is receive_traces else ApiError(401, "unauthenticated", BAD_TOKEN)
    token = bearer_token(request.headers.get("Authorization", ""))
    user = token.user if token and token.user else get_user(request)
    if projects_for(user, Role.RUNNER).exists():
        return None
    if token or user.is_authenticated:
        return ApiError(403, "forbidden", "Uploading needs the runner role in a project.")
    return ApiError(401, "unauthenticated", "Sign in, or send a user token, to upload.")


def _view_at(path: str) -> object:
    try:
        return resolve(path).func
    except Resolver404:
        return None
