"""Writes an experiment's export: its design and results, and the export of each finished run and attempt."""

from pathlib import Path

from django.template.loader import render_to_string

from boards.posts import Head
from runs.experiments import presentation
from runs.experiments.downloads import files_of
from runs.experiments.measuring import remeasure_old_cells
from runs.experiments.models import Cell, Experiment
from runs.experiments.reports import report
from runs.experiments.special import reporter_of
from runs.experiments.svg import svg_figures
from runs.export.derived import REPORT
from runs.export.description import DescribedAttempt, DescribedCell, Description
from runs.export.manifest import EXPERIMENT, MANIFEST, RESULTS, RUNS, manifest_lines
from runs.export.refusal import check_experiment_exportable
from runs.export.writing import write_run, write_text
from runs.formats.files import file_digest


def write_experiment(experiment: Experiment, folder: Path) -> Head:
    """The head's `seq` counts the entries of all its runs."""
    check_experiment_exportable(experiment)
    folder.mkdir(parents=True, exist_ok=True)
    remeasure_old_cells(experiment)
    cells = list(experiment.cells.select_related("run").prefetch_related("attempts__run"))
    finished = [cell for cell in cells if cell.status == Cell.Status.FINISHED]
    write_text(folder / EXPERIMENT, [_description(experiment, cells).model_dump_json(indent=1), "\n"])
    for name in RESULTS:
        write_text(folder / name, files_of(experiment)[name](experiment))
    write_text(folder / REPORT, [_report(experiment, finished)])
    runs = [cell.run for cell in finished if cell.run]
    runs += [attempt.run for cell in cells for attempt in cell.attempts.all()]
    entries = sum(write_run(run, folder / RUNS / run.id).seq for run in runs)
    write_text(folder / MANIFEST, manifest_lines(folder))
    return Head(entries, file_digest(folder / MANIFEST))


def _description(experiment: Experiment, cells: list[Cell]) -> Description:
    fields = Description.model_fields.keys() - {"export_format", "cells"}
    return Description(
        cells=list(map(_described, cells)), **{name: getattr(experiment, name) for name in fields}
    )


def _described(cell: Cell) -> DescribedCell:
    attempts = [DescribedAttempt(run=attempt.run_id, head=attempt.head) for attempt in cell.attempts.all()]
    place = {**cell.place._asdict(), "attempts": attempts}
    if cell.status != Cell.Status.FINISHED:
        return DescribedCell(**place)
    return DescribedCell(**place, run=cell.run_id, head=cell.head, interrupted=cell.interrupted)


def _report(experiment: Experiment, finished: list[Cell]) -> str:
    if reporter := reporter_of(experiment):
        return render_to_string(reporter.export_template, reporter.context(experiment))
    figures = report(experiment)
    contrasts = [row for row in figures["contrasts"] if row["measure"] == figures["primary"]]
    context = {
        "report": figures,
        "shape": presentation.shape(len(figures["arms"]), figures["tasks"], figures["repeats"]),
        "tables": presentation.tables(figures).values(),
        "figures": svg_figures(figures),
        "contrasts": list(map(presentation.contrast_text, contrasts)),
        "cells": [(experiment.design.describe(cell.place), cell.run, cell.outcome) for cell in finished],
    }
    return render_to_string("export/experiment.html", context)
