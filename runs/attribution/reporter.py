"""An attribution's report: as JSON, as a page, as tables and in the terminal."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from boards.text import counted, in_a_list
from runs.attribution.samples import ANSWER, design_of
from runs.experiments import wording
from runs.experiments.charts import Scale
from runs.experiments.models import Experiment
from runs.experiments.presentation import runs_query
from runs.experiments.reports import report
from runs.formats.safe_csv import csv_lines
from runs.models import Run
from runs.record.results import spelled

if TYPE_CHECKING:
    from rich.console import Console

type Json = dict[str, Any]

SECTIONS = {"members": "One member muted", "groups": "Several members muted", "posts": "One post dropped"}
EFFECTS = Scale(-1, 1, 0.5)
_OF_EFFECT = ("effect", "low", "high", "p_value", "p_holm", "decisive")
_OF_COUNTS = ("count", "of", "baseline_count", "baseline_of", "tasks")


class AttributionReporter:
    page_template = "attribution/report.html"
    export_template = "attribution/export.html"

    def figures(self, experiment: Experiment) -> Json:
        # It loads SciPy, which a reader of stored figures does not wait for.
        from runs.attribution.figures import figures

        return figures(experiment)

    def results(self, experiment: Experiment, figures: Json) -> Json:
        design = design_of(experiment)
        answer = _answer(experiment) if design.is_of_one_run else ""
        remarks = [remark.replace(ANSWER, answer) for remark in figures["remarks"]]
        return {
            design.attribution["kind"]: design.subject_id,
            "filter": design.attribution["filter"],
            "samples": design.repeats,
            "answer": answer or None,
            **{name: value for name, value in figures.items() if name != "remarks"},
            "sentence": figures["sentence"].replace(ANSWER, answer),
            "notes": [*remarks, *_cautions(experiment)],
        }

    def context(self, experiment: Experiment) -> Json:
        found = report(experiment)
        sections = {title: list(map(_shown, found[key])) for key, title in SECTIONS.items() if found[key]}
        return {
            "attribution": experiment,
            "found": found,
            "is_decided": any(row["decisive"] for rows in sections.values() for row in rows),
            "sections": sections,
            "ticks": EFFECTS.ticks(lambda value: wording.change(value, "correct")),
            "baseline_query": runs_query(paired=False, arm=0),
        }

    def table(self, experiment: Experiment, name: str) -> Iterable[str]:
        found = report(experiment)
        columns = _OF_EFFECT if name == "contrasts.csv" else _OF_COUNTS
        rows = ([_name(row), *map(row.get, columns)] for key in SECTIONS for row in found[key])
        return csv_lines(("without", *columns), rows)

    def print(self, console: "Console", report: Json) -> None:
        from runs.attribution.terminal import print_attribution

        sections = {title: list(map(_shown, report[key])) for key, title in SECTIONS.items() if report[key]}
        print_attribution(console, report, sections)


def _answer(experiment: Experiment) -> str:
    """From the run itself where it is here, so that withholding its answer reaches this report too."""
    task = design_of(experiment).tasks[0]
    run = Run.objects.filter(pk=task["run"], project=experiment.project_id).first()
    return spelled(run, run.answer) if run and run.answer else str(task["answer"])


def _cautions(experiment: Experiment) -> Iterator[str]:
    if experiment.status != Experiment.Status.FINISHED:
        yield f"It has not finished: {experiment.finished:,} of {experiment.size:,} replays so far are in."
    if redone := experiment.cells.filter(attempts__isnull=False).distinct().count():
        yield f"Spoiled by a service, and done again: {counted(redone, 'replay')}."
    if closed := experiment.cells.filter(run__end_reason="owner").count():
        yield f"Closed by hand, and so left out: {counted(closed, 'replay')}."
    if experiment.simulated:
        yield "The members are simulated: these figures say nothing about any real model."


def _name(row: Json) -> str:
    if "post" in row:
        return f"{row['member']}'s {row['post']}"
    if "members" in row:
        return in_a_list(row["members"])
    return f"{row['member']} ({row['arm']})" if row.get("arm") else str(row["member"])


def _shown(row: Json) -> Json:
    changed, baseline = row["arms"]
    if "tasks" in row:
        counts = f"over {counted(row['tasks'], 'task')}"
    else:
        counts = f"{row['count']} of {row['of']}, against {row['baseline_count']} of {row['baseline_of']}"
    low, high = (wording.change(row[end], "correct") for end in ("low", "high"))
    return {
        "name": _name(row),
        "post": row.get("post"),
        "counts": counts,
        "effect": wording.change(row["effect"], "correct"),
        "interval": f"{low} to {high}",
        "p_holm": wording.probability(row["p_holm"]),
        "decisive": row["decisive"],
        "whisker": EFFECTS.whisker(row["effect"], row),
        "query": runs_query(paired=False, arm=[changed, baseline]),
    }
