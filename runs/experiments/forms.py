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
from runs.experiments.task_sources import TaskSource
from runs.kit.project_form import ProjectChoiceForm
from runs.spec.budgets import Budget
from runs.spec.errors import Problem, SpecError
from runs.spec.files import read_toml
from runs.spec.until import parse_count

MOST_UPLOAD_BYTES = 32 * 2**20


def plan_from_uploads(spec: Iterable[bytes], tasks: Iterable[bytes] | None, tasks_name: str) -> Plan:
    """The tasks given take the place of any that the spec names. No path in the spec is opened."""
    with TemporaryDirectory() as folder:
        try:
            data = read_toml(_saved(spec, Path(folder, "spec")))
        except SpecError as error:
            raise SpecError(Problem("", f"The spec {each.message}") for each in error.problems) from None
        if tasks is None:
            return freeze(data)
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
        help_text="A column goal, and gold if there is a right answer. Paste them from a spreadsheet.",
    )
    tasks_file = forms.FileField(
        label="Or a file of tasks",
        required=False,
        help_text="CSV, xlsx, JSON, JSON Lines or Parquet. It takes the place of the tasks above.",
    )

    def __init__(self, projects: QuerySet[Project], *args: Any, **options: Any) -> None:
        super().__init__(*args, projects=projects, **options)
        if len(projects) == 1:
            self.fields["project"].widget = forms.HiddenInput()
            self.fields["project"].initial = projects[0]

    def plan(self) -> Plan:
        spec, pasted = [self.cleaned_data["spec"].encode()], self.cleaned_data["tasks"]
        upload: UploadedFile[bytes] | None = self.cleaned_data["tasks_file"]
        if upload:
            return plan_from_uploads(spec, upload.chunks(), upload.name or "")
        return plan_from_uploads(spec, [pasted.encode()] if pasted.strip() else None, "pasted tasks")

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
