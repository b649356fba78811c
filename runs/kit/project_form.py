"""The base of the forms that start something in a project."""

from typing import Any

from django import forms

from boards.models import Project


class ProjectChoiceForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none(), to_field_name="slug", empty_label=None)

    def __init__(self, *args: Any, projects: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["project"].queryset = projects  # type: ignore[attr-defined]
