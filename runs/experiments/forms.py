"""A design as a person brings it: the text of a spec, and tasks that are uploaded or pasted."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet

from boards.models import Project
from runs.experiments.freezing import Plan, freeze
from runs.experiments.pages.starters import are_sample_tasks
from runs.experiments.task_sources import TaskSource
from runs.kit.project_form import ProjectChoiceForm
from runs.spec.budgets import Budget
from runs.spec.errors import Problem, SpecError
from runs.spec.files import read_toml
from runs.spec.until import parse_count

MOST_UPLOAD_BYTES = 32 * 2**20


def plan_from_uploads(spec: Iterable[bytes], tasks: Iterable[bytes] | None, tasks_name: str) -> Plan:
    """The tasks given take the place of any that the spec names. No path in the spec is opened."""
    return _plan(_read_spec(spec), tasks, tasks_name)


def _read_spec(spec: Iterable[bytes]) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        try:
            return read_toml(_saved(spec, Path(folder, "spec")))
        except SpecError as error:
            raise SpecError(Problem("", f"The spec {each.message}") for each in error.problems) from None


def _plan(data: dict[str, Any], tasks: Iterable[bytes] | None, tasks_name: str) -> Plan:
    if tasks is None:
        return freeze(data)
    with TemporaryDirectory() as folder:
        path = _saved(tasks, Path(folder, "tasks"))
        return freeze(data, source=TaskSource(path, tasks_name))


def _saved(chunks: Iterable[bytes], path: Path) -> Path:
    with path.open("wb") as file:
        file.writelines(chunks)
    return path


def _code_box(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "class": "mono", "spellcheck": "false", "wrap": "off"})


class ExperimentForm(ProjectChoiceForm):
    spec = forms.CharField(
        label="Design",
        widget=_code_box(20),
        help_text="TOML, as for the command line. Any field of [run] can be a factor.",
    )
    tasks = forms.CharField(
        required=False,
        strip=False,
        widget=_code_box(9),
        help_text="A column goal, and gold if there is a right answer. Paste them from a spreadsheet. "
        "These samples are ignored if the design has tasks of its own.",
    )
    tasks_file = forms.FileField(
        label="Or a file of tasks",
        required=False,
        help_text="CSV, xlsx, JSON, JSON Lines or Parquet. It takes the place of any other tasks.",
    )

    def __init__(self, projects: QuerySet[Project], *args: Any, **options: Any) -> None:
        super().__init__(*args, projects=projects, **options)
        if len(projects) == 1:
            self.fields["project"].widget = forms.HiddenInput()
            self.fields["project"].initial = projects[0]

    def plan(self) -> Plan:
        data, pasted = _read_spec([self.cleaned_data["spec"].encode()]), self.cleaned_data["tasks"]
        upload: UploadedFile[bytes] | None = self.cleaned_data["tasks_file"]
        if upload:
            return _plan(data, upload.chunks(), upload.name or "")
        if not pasted.strip() or ("tasks" in data and are_sample_tasks(pasted)):
            return freeze(data)
        if isinstance(data.get("tasks"), list):
            both = "The design lists tasks of its own. Empty this box to run those, or remove them from it."
            raise SpecError([Problem("tasks", both)])
        return _plan(data, [pasted.encode()], "pasted tasks")

    def show(self, error: SpecError) -> None:
        """Puts each problem beside the field that it came from."""
        tasks_field = "tasks_file" if self.cleaned_data["tasks_file"] else "tasks"
        for problem in error.problems[:20]:
            if problem.field == "tasks":
                self.add_error(tasks_field, problem.message)
            else:
                self.add_error("spec", str(problem))


def read_budget(typed: object) -> Budget | None:
    try:
        return None if typed in (None, "") else parse_count(str(typed))
    except ValueError as error:
        raise SpecError([Problem("budget", str(error))]) from None
