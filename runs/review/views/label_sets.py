"""A project's page of label sets."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from boards.models import Role
from runs.access import may, project_for, require
from runs.review import labels, mast
from runs.review.labels import NewLabel
from runs.review.labels_csv import labels_csv
from runs.review.models import Label, LabelSet


class LabelsForm(forms.Form):
    name = forms.CharField(label="Set", max_length=60, help_text="A new name, or a set to add to.")
    labels = forms.CharField(
        widget=forms.Textarea({"rows": 4, "placeholder": "Sycophancy: gave in without a reason"}),
        help_text="One on each line. What follows a colon and a space describes it.",
    )

    def clean_labels(self) -> list[NewLabel]:
        lines = self.cleaned_data["labels"].replace("\t", ": ").splitlines()
        return [NewLabel(*line.split(": ", 1)) for line in lines if line.strip(": ")]


def label_sets(request: HttpRequest, slug: str) -> HttpResponse:
    project, form = project_for(request.user, slug), LabelsForm(request.POST or None)
    if form.is_bound:
        require(request.user, project, Role.REVIEWER)
    if form.is_valid():
        try:
            labels.add_labels(project, form.cleaned_data["name"], form.cleaned_data["labels"])
            return redirect("label-sets", slug)
        except ValidationError as error:
            form.add_error("labels", error)
    sets = list(labels.sets_of(project))
    context = {
        "project": project,
        "sets": sets,
        "form": form,
        "edits": may(request.user, project, Role.REVIEWER),
        "has_mast": any(each.name == mast.NAME for each in sets),
        "mast_source": mast.SOURCE,
    }
    return render(request, "review/label_sets.html", context)


@require_safe
def labels_file(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_for(request.user, slug)
    try:
        return labels_csv(project, request.GET.dict())
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect("label-sets", slug)


@require_POST
def add_mast(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        mast.add_mast(project_for(request.user, slug, Role.REVIEWER))
    except ValidationError as error:
        messages.error(request, error.message)
    back = request.POST.get("next", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, None):
        return redirect(back)
    return redirect("label-sets", slug)


@require_POST
def delete_set(request: HttpRequest, slug: str, set_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.REVIEWER)
    return _delete(request, slug, get_object_or_404(LabelSet, project=project, pk=set_id))


@require_POST
def delete_label(request: HttpRequest, slug: str, label_id: int) -> HttpResponse:
    project = project_for(request.user, slug, Role.REVIEWER)
    return _delete(request, slug, get_object_or_404(labels.labels_of(project), pk=label_id))


def _delete(request: HttpRequest, slug: str, doomed: Label | LabelSet) -> HttpResponse:
    try:
        labels.delete_unused(doomed)
    except ValidationError as error:
        messages.error(request, error.message)
    return redirect("label-sets", slug)
