"""The page on which an admin withholds a text, and its copies."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache

from boards.models import Role
from runs.access import run_for, signed_in
from runs.kit.tab import RunTab
from runs.models import Run
from runs.withholding.action import MAX_REASON_CHARS, withhold
from runs.withholding.occurrences import elsewhere
from runs.withholding.search_terms import MAX_WORDS_CHARS
from runs.withholding.subject import Subject, subject_in, withholding_of


class PlacesField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[tuple[str, int]]:
        try:
            return [(run_id, int(seq)) for run_id, seq in (place.split(":") for place in value or ())]
        except ValueError:
            raise ValidationError("Choose places from the list.") from None


class WithholdForm(forms.Form):
    words = forms.CharField(required=False, max_length=MAX_WORDS_CHARS)
    also = PlacesField(required=False)
    reason = forms.CharField(
        max_length=MAX_REASON_CHARS,
        widget=forms.TextInput({"placeholder": "It holds an API key", "autocomplete": "off"}),
        help_text="It goes in the run's record and the audit trail, with your name.",
    )


@method_decorator(never_cache, "dispatch")
class WithholdPage(RunTab):
    """Words to look for are posted, never put in the address, where logs and histories would keep them."""

    template_name = "withholding/withhold.html"

    @cached_property
    def run(self) -> Run:
        return run_for(self.request.user, self.kwargs["run_id"], Role.ADMIN)

    @cached_property
    def subject(self) -> Subject:
        return subject_in(self.run, self.kwargs.get("post_id"), self.kwargs.get("seq"))

    @cached_property
    def form(self) -> WithholdForm:
        posted = self.request.POST
        return WithholdForm(posted if "withhold" in posted else None, initial=posted.dict())

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if self.form.is_valid():
            try:
                done = withhold(self.subject, **self.form.cleaned_data, by=signed_in(request))
            except ValidationError as error:
                self.form.add_error(None, error)
            else:
                count = sum(map(len, done.values()))
                messages.success(request, f"Withheld {count} text{pluralize(count)}.")
                return redirect(self.subject.path)
        return self.get(request, **kwargs)

    def get_tab_context(self) -> dict[str, Any]:
        subject, words = self.subject, self.request.POST.get("words", "")[:MAX_WORDS_CHARS]
        found = elsewhere(subject, signed_in(self.request), words)
        return {
            "subject": subject,
            "form": self.form,
            "words": words,
            "found": found,
            "choices": any(not place.obstacle for place in found.listed),
            "ticked": self.request.POST.getlist("also"),
            "withholding": withholding_of(self.run.id, subject.record.seq),
        }
