"""The form for a new queue, and the fields that choose runs, which a scan's form shares."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q

from boards.models import Project
from runs.review import queues
from runs.review.labels import labels_of
from runs.review.models import Scope
from runs.review.population import FILTERS, PopulationFilter

_SHOWN_FILTERS = ("experiment", "outcome", "source", "mode", "q")
_EXPERIMENTS_OFFERED = 200


class PopulationForm(forms.Form):
    """Has a field for each filter of the list of runs. The rarer ones only carry what a link gave them."""

    scope = forms.ChoiceField(label="Judge", choices=[(Scope.RUN, "Whole runs"), (Scope.POST, "Each post")])

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project
        offered = PopulationFilter().form.fields
        offered["experiment"] = forms.ChoiceField(label="Experiment", required=False)
        for name in FILTERS:
            field = self.fields[f"only_{name}"] = offered[name]
            if name not in _SHOWN_FILTERS and not self[f"only_{name}"].value():
                field.widget = forms.HiddenInput()
        offered["experiment"].choices = [("", "Any, or none"), *self._experiments()]

    def _experiments(self) -> list[tuple[str, str]]:
        experiments = self.project.experiments.order_by("-created_at")
        newest = list(experiments.values_list("pk", flat=True)[:_EXPERIMENTS_OFFERED])
        offered = experiments.filter(Q(pk__in=newest) | Q(pk=str(self["only_experiment"].value())))
        return list(offered.values_list("pk", "name"))

    def filter_fields(self) -> list[forms.BoundField]:
        names = dict.fromkeys([*_SHOWN_FILTERS, *FILTERS])
        return [field for name in names if not (field := self[f"only_{name}"]).is_hidden]

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name in FILTERS if (value := self.cleaned_data[f"only_{name}"])}


class QueueForm(PopulationForm):
    name = forms.CharField(max_length=100, required=False, help_text="By default, the names of its labels.")
    labels = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    reviewers = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, help_text="Each of them answers every item."
    )
    sample = forms.IntegerField(
        label="Size of the sample", min_value=1, max_value=queues.MOST_ITEMS, initial=50
    )
    seed = forms.IntegerField(
        min_value=0, max_value=queues.MOST_SEED, required=False, help_text="Leave it empty for a new draw."
    )

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        people = queues.possible_reviewers(self.project, user)
        self.fields["labels"].choices = labels_of(self.project).values_list("name", "name")  # type: ignore[attr-defined]
        self.fields["reviewers"].choices = people.values_list("username", "username")  # type: ignore[attr-defined]

    def arguments(self) -> dict[str, Any]:
        """Returns what `create_queue` takes."""
        given = {name: self.cleaned_data[name] for name in ("name", "reviewers", "sample", "seed", "scope")}
        return {**given, "label_names": self.cleaned_data["labels"], "filters": self.filters, "by": self.user}
