"""A project's labels as a file, one a row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from boards.models import Project
from boards.posts import post_id
from runs.formats.safe_csv import csv_lines
from runs.models import Run
from runs.review.models import Labelling
from runs.review.population import runs_matching
from runs.review.quoting import unless_withheld
from runs.system.hooks import hooked

COLUMNS = ("run", "post", "label", "value", "note", "source", "author", "model", "scan", "created_at")


def csv_response(name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> HttpResponse:
    lines = csv_lines(columns, ([row.get(column) for column in columns] for row in rows))
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(lines, "text/csv; charset=utf-8", headers=headers)


def labels_csv(project: Project, filters: Mapping[str, str]) -> HttpResponse:
    """Gives every label on the runs that match the filters. `source` tells people's from scans'."""
    runs = runs_matching(project, filters) if filters else project.runs.all()
    rows = [*_peoples_rows(runs), *(row for rows_of in hooked("label_rows") for row in rows_of(runs))]
    return csv_response(f"{project.slug}-labels.csv", COLUMNS, rows)


def _peoples_rows(runs: QuerySet[Run]) -> Iterator[dict[str, Any]]:
    labellings = Labelling.objects.filter(run__in=runs.values("pk")).annotate(shown=unless_withheld("note"))
    for each in labellings.select_related("label", "author"):
        yield {
            "run": each.run_id,
            "post": post_id(each.post) if each.post else None,
            "label": each.label.name,
            "value": each.value,
            "note": each.shown,
            "source": "settled" if each.settles else "person",
            "author": each.author.username,
            "created_at": each.created_at.isoformat(timespec="seconds"),
        }
