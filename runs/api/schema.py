"""OpenAPI: what drf-spectacular cannot work out alone, and the view that serves it."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.views import SpectacularAPIView
from rest_framework.authentication import SessionAuthentication

from runs.kit.api.authentication import BearerAuthentication
from runs.kit.api.base import ApiView

_PROBLEM = {"type": "object", "properties": {"field": {"type": "string"}, "message": {"type": "string"}}}
_ERROR = {
    "type": "object",
    "required": ["ok", "code", "error"],
    "properties": {
        "ok": {"const": False},
        "code": {"type": "string", "examples": ["too_long"]},
        "error": {"type": "string", "description": "A sentence that says what to do."},
        "problems": {"type": "array", "items": _PROBLEM},
    },
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A user token or a member token."}


def complete(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Every operation can fail in the one error shape, so no view has to say so."""
    result["components"].setdefault("schemas", {})["Error"] = _ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for path in result["paths"].values():
        for operation in path.values():
            operation["responses"]["4XX"] = {"description": "Refused, with the reason.", "content": content}
    return result


# Swagger UI's stylesheet holds its icons.
@csp_override({**settings.SECURE_CSP, "img-src": [CSP.SELF, "data:"]})
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


class SessionOrChallenge(SessionAuthentication):
    def authenticate_header(self, request: Any) -> str:
        return "Bearer"


class SchemaView(ApiView, SpectacularAPIView):  # type: ignore[misc]
    authentication_classes = [SessionOrChallenge, BearerAuthentication]
