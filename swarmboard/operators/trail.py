import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from runs.audit.models import AuditEvent
from swarmboard.operators.base import LogAdmin, list_link


@admin.register(AuditEvent)
class AuditEventAdmin(LogAdmin):
    lookups = ("id__lt", "run")
    list_display = fields = ("when", "action", "by", "project", "of_run", "what")
    list_filter = ("action", "at")
    search_fields = ("action", "actor", "project", "run", "details")
    search_hint = "A person, a project, a run's id, or whole words in the details."

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[AuditEvent], search_term: str
    ) -> tuple[QuerySet[AuditEvent], bool]:
        """Matches in Python: a database would search the JSON as it is written, with its escapes and keys."""
        words = [re.compile(rf"(?<!\w){re.escape(word)}(?!\w)") for word in _folded(search_term).split()]
        if not words:
            return queryset, False
        rows = queryset.order_by("-id").values_list("id", *self.search_fields).iterator()
        texts = ((row[0], _folded(" ".join(_values_in(row[1:])))) for row in rows)
        found = (id for id, text in texts if all(word.search(text) for word in words))
        # One more than a page, which shows whether there is an older one.
        return queryset.filter(id__in=list(islice(found, self.list_per_page + 1))), False

    @admin.display(description="When (UTC)")
    def when(self, event: AuditEvent) -> str:
        return f"{event.at:%Y-%m-%d %H:%M:%S}"

    def by(self, event: AuditEvent) -> str:
        return event.actor or "(command line)"

    @admin.display(description="Run")
    def of_run(self, event: AuditEvent) -> str:
        return event.run and list_link("runs_run", event.run, q=event.run)

    @admin.display(description="Details")
    def what(self, event: AuditEvent) -> str:
        said = {name: value for name, value in sorted(event.details.items()) if value not in ("", [])}
        return "; ".join(f"{name}: {'none' if value is None else value}" for name, value in said.items())


def _values_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values_in(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
