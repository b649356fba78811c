"""The one shape of an error: `{ok: false, code, error}`, with `problems` where fields are at fault."""

import logging
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from boards.posts import Refusal
from boards.reading import CursorError
from runs.spec.errors import Problem, SpecError

logger = logging.getLogger(__name__)

NOT_FOUND = "There is nothing here that you may see."

_CODES = {400: "invalid", 401: "unauthenticated", 403: "forbidden", 404: "not_found"}


class ApiError(Exception):
    """Raise it from a view to answer with this status, code and sentence."""

    def __init__(self, status: int, code: str, error: str, **details: Any) -> None:
        super().__init__(error)
        self.status, self.refusal = status, Refusal(code, error, details)


def too_large(limit: int) -> ApiError:
    return ApiError(413, "too_large", f"The request is larger than the limit of {limit:,} bytes.")


def unavailable() -> ApiError:
    return ApiError(503, "unavailable", "The database is away or full. Try again shortly.")


def error_response(exception: Exception, context: dict[str, Any]) -> Response | None:
    error = as_api_error(exception)
    if error is not None:
        return Response(error.refusal.as_json(), error.status)
    response = exception_handler(exception, context)
    if response is not None:
        detail = response.data["detail"]
        response.data = Refusal(_CODES.get(response.status_code, detail.code), str(detail)).as_json()
    return response


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    error = "The API has no such route. Its routes have no final slash, and are listed at /api/v1/docs."
    return JsonResponse(Refusal("not_found", error).as_json(), status=404)


def as_api_error(exception: Exception) -> ApiError | None:
    match exception:
        case ApiError():
            return exception
        case Http404() | exceptions.NotFound():
            return ApiError(404, "not_found", NOT_FOUND)
        case PermissionDenied():
            return ApiError(403, "forbidden", str(exception) or "Your role does not allow this.")
        case CursorError():
            return ApiError(400, "bad_cursor", str(exception))
        case OperationalError() | InterfaceError():
            logger.error("The database failed: %s", exception)
            return unavailable()
        case SpecError():
            return _invalid(exception.problems)
        case exceptions.ValidationError() | ValidationError():
            return _invalid(list(_problems(as_serializer_error(exception), "")))
    return None


def _invalid(problems: list[Problem]) -> ApiError:
    listed = [{"field": problem.field, "message": problem.message} for problem in problems[:100]]
    return ApiError(400, "invalid", str(SpecError(problems)), problems=listed)


def _problems(detail: Any, field: str) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            whole = name in ("non_field_errors", "__all__")
            yield from _problems(inner, field if whole else f"{field}.{name}".removeprefix("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, field)
    else:
        yield Problem(field, str(detail))
