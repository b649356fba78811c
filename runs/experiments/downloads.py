"""An experiment's results as files."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from runs.experiments.latex import latex_table
from runs.experiments.measuring import remeasure_old_cells
from runs.experiments.models import Cell, Experiment
from runs.experiments.outcomes import MEASURES
from runs.experiments.quality import LOSSES
from runs.experiments.reports import figures_of, report
from runs.experiments.selection import cells_with_ids
from runs.experiments.special import reporter_of
from runs.experiments.svg import FIGURES, NoFigure, svg_figure
from runs.formats.safe_csv import csv_lines
from runs.record.member_turns import TURN_COLUMNS, turn_rows
from runs.system.address import public_url

type Rows = tuple[Sequence[str], Iterable[Sequence[object]]]
"""A table's header and its rows, which become a CSV file or a DataFrame."""

_OF_DEBATE = ("first_right", "last_right", "wrong_to_right", "right_to_wrong", "minority_gave_in", "results")
_OF_SUMMARY = ("value", "low", "high", "count", "of", "tasks", "unit")
_OF_MEMBER = ("runs", "flips", "followers", "misled")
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
        "spoiled": outcome and outcome.spoiled,
        "whole": outcome and outcome.whole,
        **{name: outcome and outcome.quality.get(name, 0) for name in ("turns", *LOSSES)},
    }


def runs_table(experiment: Experiment, cell_ids: Sequence[int] | None = None) -> Rows:
    arms = experiment.design.arms
    columns = (*_OF_RUN, *MEASURES, *_OF_DEBATE, "interrupted", "head", "spoiled", "whole", "turns", *LOSSES)

    def row(cell: Cell) -> list[object]:
        return [*map(cell_json(experiment, cell).get, columns), *arms[cell.arm].levels.values()]

    header = [*columns, *(f"factor:{factor}" for factor in arms[0].levels)]
    return header, map(row, _cells(experiment, cell_ids))


def turns_table(experiment: Experiment, cell_ids: Sequence[int] | None = None) -> Rows:
    def rows() -> Iterator[list[object]]:
        for cell in _cells(experiment, cell_ids):
            assert cell.run is not None
            place = experiment.design.describe(cell.place)
            yield from ([(place | turn)[column] for column in TURN_COLUMNS] for turn in turn_rows(cell.run))

    return TURN_COLUMNS, rows()


def _cells(experiment: Experiment, cell_ids: Sequence[int] | None) -> Iterator[Cell]:
    remeasure_old_cells(experiment)
    started = experiment.cells.exclude(run=None).values_list("pk", flat=True)
    return cells_with_ids(list(started) if cell_ids is None else cell_ids)


def arms_table(experiment: Experiment) -> Rows:
    rows = (
        [arm["name"], name, *map(summary.get, _OF_SUMMARY)]
        for arm in figures_of(experiment)["arms"]
        for name, summary in (
            *arm["measures"].items(),
            *((f"ended:{reason}", each) for reason, each in arm["end_reasons"].items()),
            *((f"correct:round {n}", each) for n, each in enumerate(arm["accuracy_by_round"], 1)),
            *((f"correct:under {rule}", each["correct"]) for rule, each in arm["rules"].items()),
            *((f"quality:{name}", {"value": count}) for name, count in arm["quality"].items()),
        )
        if summary
    )
    return ("arm", "measure", *_OF_SUMMARY), rows


def members_table(experiment: Experiment) -> Rows:
    rates = ("first_right", "last_right")
    rows = (
        [
            arm["name"],
            member["name"],
            *(member[name] and member[name]["value"] for name in rates),
            *map(member.get, _OF_MEMBER),
        ]
        for arm in figures_of(experiment)["arms"]
        for member in arm["members"]
    )
    return ("arm", "member", *rates, *_OF_MEMBER), rows


def contrasts_table(experiment: Experiment) -> Rows:
    rows = figures_of(experiment)["contrasts"]
    return _OF_CONTRAST, ([row[column] for column in _OF_CONTRAST] for row in rows)


def _as_csv(table: Callable[..., Rows]) -> Callable[..., Iterable[str]]:
    return lambda *arguments: csv_lines(*table(*arguments))


def _as_svg(name: str) -> Callable[..., Iterable[str]]:
    return lambda experiment, measure=None: [svg_figure(name, figures_of(experiment), measure)]


FILES: dict[str, Callable[..., Iterable[str]]] = {
    "runs.csv": _as_csv(runs_table),
    "turns.csv": _as_csv(turns_table),
    "arms.csv": _as_csv(arms_table),
    "members.csv": _as_csv(members_table),
    "contrasts.csv": _as_csv(contrasts_table),
    "report.json": lambda experiment: [json.dumps(report(experiment), indent=1)],
    "design.json": lambda experiment: [experiment.design_text],
    "table.tex": lambda experiment: [latex_table(report(experiment))],
    **{f"{name}.svg": _as_svg(name) for name in FIGURES},
}
_KINDS = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "tex": "application/x-tex; charset=utf-8",
    "svg": "image/svg+xml; charset=utf-8",
}


def files_of(experiment: Experiment) -> dict[str, Callable[..., Iterable[str]]]:
    if (reporter := reporter_of(experiment)) is None:
        return FILES
    of_runs = {name: FILES[name] for name in ("runs.csv", "turns.csv", "report.json", "design.json")}
    return of_runs | {name: partial(reporter.table, name=name) for name in ("arms.csv", "contrasts.csv")}


def download(experiment: Experiment, name: str, cell_ids: Sequence[int], measure: str | None) -> HttpResponse:
    """`cell_ids` narrows the files of runs and turns, and `measure` chooses what a figure shows."""
    files = files_of(experiment)
    if name not in files:
        raise Http404(f"This experiment has these files: {', '.join(files)}.")
    suffix = name.rpartition(".")[2]
    narrowing = [cell_ids] if name in ("runs.csv", "turns.csv") else [measure] if suffix == "svg" else []
    try:
        lines = files[name](experiment, *narrowing)
    except NoFigure as error:
        raise Http404(str(error)) from None
    disposition = content_disposition_header(True, f"{experiment.id}-{name}") or ""
    return HttpResponse(lines, _KINDS[suffix], headers={"Content-Disposition": disposition})
