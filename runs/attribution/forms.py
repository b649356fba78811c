"""The form that asks for an attribution."""

from typing import Any

from django import forms

from runs.attribution.planning import MOST_SAMPLES, SAMPLES_OF_A_RUN, SAMPLES_OF_EACH_RUN


class AttributionForm(forms.Form):
    samples = forms.IntegerField(
        min_value=1,
        max_value=MOST_SAMPLES,
        help_text="Reruns with each member muted, and with nothing changed.",
    )
    budget = forms.CharField(
        required=False, label="Budget (optional)", help_text="Tokens or dollars, as in 500k or $2."
    )
    posts = forms.BooleanField(
        required=False,
        label="Then narrow it to single posts",
        help_text="Only a decisive member's are tried.",
    )

    def __init__(self, data: Any, *, of_one_run: bool) -> None:
        usual = {"samples": SAMPLES_OF_A_RUN if of_one_run else SAMPLES_OF_EACH_RUN, "posts": of_one_run}
        super().__init__(data, initial=usual)
        if not of_one_run:
            del self.fields["posts"]

    @property
    def asked(self) -> dict[str, Any]:
        """From what was sent, or else from what the form opens with."""
        given = self.cleaned_data if self.is_bound else self.initial
        return {"samples": given["samples"], "posts": given.get("posts", False)}
