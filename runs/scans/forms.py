from typing import Any

from django import forms

from runs.review.forms import PopulationForm
from runs.scans.spec import field_for_filter
from runs.spec.server_config import load_operator


class ScanForm(PopulationForm):
    label = forms.CharField(
        max_length=60,
        widget=forms.TextInput({"list": "label-names"}),
        help_text="One of the project's labels, or a new one.",
    )
    pattern = forms.CharField(
        required=False,
        strip=False,
        help_text="A regular expression, such as (?i)you.re right. It costs nothing.",
    )
    question = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="It must take a yes or a no. Leave it empty to use ours for Sycophancy or a MAST label.",
    )
    model = forms.ChoiceField(required=False)
    gold = forms.BooleanField(required=False, label="Tell the model the right answer")
    budget = forms.CharField(required=False, help_text="Tokens, such as 2m, or money, such as $5.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.models = list(load_operator().models)
        self.fields["model"].choices = [(name, name) for name in self.models]  # type: ignore[attr-defined]

    def spec_data(self) -> dict[str, Any]:
        names = ["label", "scope", "pattern", "question"]
        if not self.cleaned_data["pattern"]:
            names += ["model", "gold", "budget"]
        given = {name: self.cleaned_data[name] for name in names if self.cleaned_data[name]}
        return given | {field_for_filter(name): value for name, value in self.filters.items()}
