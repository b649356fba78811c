"""`swarmboard.experiment`, and the study that it returns."""

import os
from collections.abc import Mapping
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any, Literal, cast, overload

import pandas as pd
from django.template.loader import render_to_string
from rich.console import Console

from runs.experiments import downloads, presentation
from runs.experiments.audit import audit
from runs.experiments.freezing import Plan, freeze, load_plan
from runs.experiments.latex import latex_table
from runs.experiments.management import launching
from runs.experiments.management.base import experiment_named
from runs.experiments.models import Experiment
from runs.experiments.preview import preview
from runs.experiments.reports import report
from runs.experiments.svg import svg_figure
from runs.experiments.terminal import print_report
from swarmboard.library.attributions import Attribution
from swarmboard.library.frames import frame
from swarmboard.library.inputs import Spec, plain_spec, progress_console, spec_path
from swarmboard.library.session import blocking

_TEXT_WIDTH = 110


class Figure(str):
    """The text of an SVG file. A notebook shows it as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self, encoding="utf-8")


class Study:
    """An experiment. `report` is its report as JSON, as it stood when the experiment was loaded."""

    def __init__(self, stored: Experiment) -> None:
        self._stored = stored
        self.report = report(stored)
        self.id: str = self.report["id"]
        self.url: str = self.report["url"]
        self.headline: str = self.report["verdict"]["headline"]

    def __repr__(self) -> str:
        return f"<Experiment {self.id}: {self.headline} {self.url}>"

    def __str__(self) -> str:
        """The report, as the command prints it."""
        text = StringIO()
        print_report(
            Console(file=text, width=_TEXT_WIDTH, force_jupyter=False, force_terminal=False), self.report
        )
        return text.getvalue()

    def _repr_html_(self) -> str:
        context = {"report": self.report, "tables": presentation.tables(self.report).values()}
        return render_to_string("experiments/notebook.html", context)

    @blocking
    def runs(self) -> pd.DataFrame:
        """One row for each run. A run that is not `whole` is neither right nor wrong."""
        return frame(*downloads.runs_table(self._stored))

    @blocking
    def turns(self) -> pd.DataFrame:
        """One row for each member and round of each run."""
        return frame(*downloads.turns_table(self._stored))

    @blocking
    def arms(self) -> pd.DataFrame:
        """One row for each arm and measure, with its 95% interval."""
        return frame(*downloads.arms_table(self._stored))

    @blocking
    def members(self) -> pd.DataFrame:
        """One row for each member of each arm: its accuracy, flips and followers."""
        return frame(*downloads.members_table(self._stored))

    @blocking
    def contrasts(self) -> pd.DataFrame:
        """One row for each paired difference, on each measure."""
        return frame(*downloads.contrasts_table(self._stored))

    @blocking
    def audit(self) -> dict[str, Any]:
        """Checks every run against the frozen design, as `swarmboard audit` does."""
        return audit(self._stored).as_json()

    def figure(self, name: str = "arms", measure: str | None = None) -> Figure:
        """One of `arms`, `effects`, `rounds` and `spending`, on the primary measure unless one is named."""
        return Figure(svg_figure(name, self.report, measure))

    def latex(self) -> str:
        """The main table, with the verdict as its caption."""
        return latex_table(self.report)


@overload
def experiment(spec: Spec, *, dry_run: Literal[True], **options: Any) -> dict[str, Any]: ...
@overload
def experiment(spec: Spec | None = None, *, dry_run: Literal[False] = False, **options: Any) -> Study: ...
def experiment(  # type: ignore[misc]
    spec: Spec | None = None,
    *,
    dry_run: bool = False,
    resume: str | None = None,
    project: str = "default",
    budget: int | str | None = None,
    concurrency: int | None = None,
    progress: bool = True,
) -> Study | dict[str, Any]:
    """Runs every arm of a design on every task, and returns the study. The spec is a dict, or a file's path.

    `tasks` may be a file, a list of dicts or a DataFrame, and a member's `callable` any function. `dry_run`
    returns the runs and calls that it would make. `resume` takes the id of an experiment to carry on with.
    An interrupt stops the experiment, and is raised.
    """
    if (spec is None and resume is None) or (dry_run and resume):
        raise TypeError("Give a spec to start or to dry-run, or resume=ID to carry on with an experiment.")
    console = progress_console(progress)

    @blocking
    def carry_out() -> Study | dict[str, Any]:
        settings = launching.read_settings({"budget": budget, "concurrency": concurrency})
        plan = None if spec is None else replace(_plan(spec), **settings)
        if plan and dry_run:
            return preview(plan, trusted=True)
        if plan and not resume:
            stored = launching.start(plan, project)
        else:
            stored = experiment_named(resume or "")
            launching.resume(stored, plan, settings)
        if not launching.see_through(stored, console):
            raise KeyboardInterrupt(f"To carry on: swarmboard.experiment(resume={stored.id!r})")
        return cast(Study, study_of(stored))

    return carry_out()


def study_of(stored: Experiment) -> Study | Attribution:
    return Attribution(stored) if stored.subject else Study(stored)


def _plan(spec: Spec) -> Plan:
    if isinstance(spec, Mapping):
        return freeze({"name": "Untitled experiment", **plain_spec(spec)}, Path.cwd())
    return load_plan(spec_path(spec))
