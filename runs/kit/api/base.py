"""What every API view builds on. By default a view admits user tokens and nothing else."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponseBase
from rest_framework.authentication import BaseAuthentication
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import BasePagination, CursorPagination
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer, Serializer

from boards.models import Project, Role
from runs import access
from runs.kit.api.authentication import BearerAuthentication, IsPerson
from runs.kit.api.errors import ApiError, error_response
from runs.kit.api.formats import JsonParser, JsonRenderer
from runs.kit.api.unknown_fields import refuse_unknown_fields
from runs.models import Run


class NewestFirst(CursorPagination):
    """`{next, previous, results}`. It counts nothing and skips nothing, so it is quick in any archive."""

    ordering = "-created_at"
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 500


class JsonFirst(DefaultContentNegotiation):
    """Ignores `Accept`, so that errors are JSON even on a route that gives files."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser | None:
        """`curl -d` calls its JSON a form. No cookie opens the API, so another site's form gains nothing."""
        as_json = next((parser for parser in parsers if isinstance(parser, JsonParser)), None)
        return super().select_parser(request, parsers) or as_json

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class NoFields(Serializer[Any]):
    """The body of a request that takes none."""


class ApiView(GenericAPIView[Any]):
    authentication_classes: Sequence[type[BaseAuthentication]] = [BearerAuthentication]
    permission_classes = [IsPerson]
    parser_classes: Sequence[type[BaseParser]] = [JsonParser]
    renderer_classes = [JsonRenderer]
    content_negotiation_class = JsonFirst
    pagination_class: type[BasePagination] | None = NewestFirst
    metadata_class = None

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def run(self, role: Role = Role.VIEWER) -> Run:
        """The run of the route's `run_id`: a 404 if the caller cannot see it, a 403 without the role."""
        return access.run_for(self.user, self.kwargs["run_id"], role)

    def project(self, slug: str, role: Role = Role.VIEWER) -> Project:
        project = access.projects_for(self.user).filter(slug=slug).first()
        if project is None:
            raise Http404
        if not access.may(self.user, project, role):
            raise ApiError(403, "forbidden", f"This needs the {role} role in project {slug}.")
        return project

    def valid(self, serializer: type[BaseSerializer[Any]], data: Any = None) -> Any:
        """The validated body, which may have no unknown field, or the validated `data`, such as a query."""
        read = serializer(data=self.request.data if data is None else data)
        if data is None:
            refuse_unknown_fields(read, self.request.data)
        read.is_valid(raise_exception=True)
        return read.validated_data

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """DRF leaves cycles of references, which would keep a large body until the next collection."""
        response = super().dispatch(request, *args, **kwargs)
        if isinstance(response, Response):
            response.render()
            vars(response).pop("renderer_context")
        vars(self.request).pop("parser_context")
        vars(self).clear()
        return response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise ApiError(400, "invalid", "The URL holds a NUL character. Remove it.")
        if request.method == "DELETE":
            self.valid(NoFields)

    def get_exception_handler(self) -> Callable[..., Any]:
        return error_response
