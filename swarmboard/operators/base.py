"""What the admin's lists build on."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from runs.search.query import MAX_QUERY_CHARS
from swarmboard.operators.site import SECTIONS

FILTER_TESTS = ("", "exact", "isnull", "isempty", "gte", "lt")


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def list_link(model: str, text: object, **query: str | int) -> str:
    return link(f"{reverse(f'admin:{model}_changelist')}?{urlencode(query)}", text)


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Whatever may change does so through an action, which leaves an event on the audit trail."""

    change_list_template = "operators/change_list.html"
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    view_on_site = False
    search_hint = ""
    lookups: tuple[str, ...] = ()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if any("\0" in value for _, values in request.GET.lists() for value in values):
            raise BadRequest("The address holds a NUL character.")
        if len(request.GET.get("q", "")) > MAX_QUERY_CHARS:
            raise BadRequest(f"A search has at most {MAX_QUERY_CHARS} characters.")
        if not all(map(self._could_be_an_id, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            raise BadRequest("One of the selected rows has an id that no row can have.")
        titles = {model: title for section in SECTIONS.values() for model, title in section.items()}
        try:
            return super().changelist_view(request, {"title": titles[self.model.__name__]})
        except OverflowError:
            raise BadRequest("The address holds a number or a date that is out of range.") from None

    def _could_be_an_id(self, typed: str) -> bool:
        try:
            self.opts.pk.to_python(typed)
        except ValidationError:
            return False
        return "\0" not in typed

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        # By default any column can be tested from the address, which would spell out a withheld text.
        filtered = [getattr(entry, "parameter_name", entry) for entry in self.list_filter]
        column, _, test = lookup.partition("__")
        return lookup in self.lookups or (column in filtered and test.rpartition("__")[2] in FILTER_TESTS)


class NewestFirst(ChangeList):
    """Pages by cursor and counts nothing, so a page costs the same in an archive of any size."""

    model_admin: "LogAdmin"

    def get_results(self, request: HttpRequest) -> None:
        column = self.model_admin.cursor_column(request)
        rows = list(self.queryset.order_by(f"-{column}")[: self.list_per_page + 1])
        self.result_list = self.model_admin.shown(rows[: self.list_per_page])
        self.result_count = self.full_result_count = len(self.result_list)
        self.show_full_result_count = self.show_admin_actions = self.can_show_all = self.multi_page = False
        self.by_cursor = True
        cursor = f"{column}__lt"
        # A new search or filter starts again from the newest.
        self.params.pop(cursor, None)
        self.newest_url = self.filter_params.pop(cursor, None) and self.get_query_string()
        last = rows[self.list_per_page - 1] if len(rows) > self.list_per_page else None
        self.older_url = last and self.get_query_string({cursor: getattr(last, column)})


class LogAdmin(ReadOnlyAdmin):
    """For a table that only grows."""

    actions = None
    sortable_by = ()
    list_per_page = 50
    lookups: tuple[str, ...] = ("id__lt",)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NewestFirst

    def cursor_column(self, request: HttpRequest) -> str:
        return "id"

    def shown(self, rows: list[Any]) -> list[Any]:
        return rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        return row and self.shown([row])[0]
