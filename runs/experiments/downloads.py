"""An experiment's results as files."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import MEASURES
from runs.experiments.reports import figures_of, report
from runs.experiments.selection import cells_with_ids
from runs.formats.safe_csv import csv_lines
from runs.system.address import public_url

_OF_DEBATE = ("first_right", "last_right", "wrong_to_right", "right_to_wrong", "minority_gave_in", "results")
_OF_SUMMARY = ("value", "low", "high", "count", "of", "tasks")
_OF_CONTRAST = (
    *("measure", "kind", "name", "difference", "low", "high", "p_value", "p_holm", "test"),
    *("tasks", "tasks_higher", "tasks_lower", "detectable", "conclusion"),
)
_OF_RUN = (
    "order",
    "task",
    "arm",
    "repeat",
    "policy_seed",
    "run",
    "url",
    "status",
    "end_reason",
    "gold",
    "answer",
)


def cell_json(experiment: Experiment, cell: Cell) -> dict[str, Any]:
    design, run, outcome = experiment.design, cell.run, cell.outcome
    assert run is not None
    return {
        "order": cell.position + 1,
        **design.describe(cell.place),
        "factors": design.arms[cell.arm].factors,
        "run": run.id,
        "url": public_url() + run.get_absolute_url(),
        "status": cell.status,
        "end_reason": run.end_reason,
        "gold": design.tasks[cell.task].get("gold") or (run.spec_data.get("vote") or {}).get("gold"),
        "answer": run.answer,
        **{key: outcome and measure.read(outcome) for key, measure in MEASURES.items()},
        **{name: outcome and getattr(outcome, name) for name in _OF_DEBATE},
        "interrupted": cell.interrupted,
        "head": cell.head,
    }


def runs_csv(experiment: Experiment, cell_ids: Sequence[int] | None = None) -> Iterator[str]:
    if cell_ids is None:
        cell_ids = list(experiment.cells.exclude(run=None).values_list("pk", flat=True))
    arms, columns = experiment.design.arms, (*_OF_RUN, *MEASURES, *_OF_DEBATE, "interrupted", "head")

    def row(cell: Cell) -> list[object]:
        return [*map(cell_json(experiment, cell).get, columns), *arms[cell.arm].levels.values()]

    header = [*columns, *(f"factor:{factor}" for factor in arms[0].levels)]
    return csv_lines(header, map(row, cells_with_ids(cell_ids)))


def arms_csv(experiment: Experiment) -> Iterator[str]:
    rows = (
        [arm["name"], name, *map(summary.get, _OF_SUMMARY)]
        for arm in figures_of(experiment)["arms"]
        for name, summary in (
            *arm["measures"].items(),
            *((f"ended:{reason}", each) for reason, each in arm["end_reasons"].items()),
            *((f"correct:round {n}", each) for n, each in enumerate(arm["accuracy_by_round"], 1)),
        )
        if summary
    )
    return csv_lines(("arm", "measure", *_OF_SUMMARY), rows)


def contrasts_csv(experiment: Experiment) -> Iterator[str]:
    rows = figures_of(experiment)["contrasts"]
    return csv_lines(_OF_CONTRAST, ([row[column] for column in _OF_CONTRAST] for row in rows))


FILES: dict[str, Callable[[Experiment], Iterable[str]]] = {
    "runs.csv": runs_csv,
    "arms.csv": arms_csv,
    "contrasts.csv": contrasts_csv,
    "report.json": lambda experiment: [json.dumps(report(experiment), indent=1)],
    "design.json": lambda experiment: [experiment.design_text],
}


def download(experiment: Experiment, name: str, cell_ids: Sequence[int] | None = None) -> HttpResponse:
    """`cell_ids` narrows runs.csv."""
    if name not in FILES:
        raise Http404(f"An experiment has these files: {', '.join(FILES)}.")
    lines = runs_csv(experiment, cell_ids) if name == "runs.csv" else FILES[name](experiment)
    kind = "text/csv; charset=utf-8" if name.endswith(".csv") else "application/json"
    disposition = content_disposition_header(True, f"{experiment.id}-{name}") or ""
    return HttpResponse(lines, kind, headers={"Content-Disposition": disposition})
