"""The page on which an admin withholds a text, and its copies."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.generic import TemplateView

from boards.models import Role
from boards.reading import format_of
from boards.text import counted
from runs.access import run_for, signed_in
from runs.experiments.access import experiment_for
from runs.experiments.models import Experiment
from runs.models import Run
from runs.withholding.action import MAX_REASON_CHARS, Place, withhold
from runs.withholding.designs import DesignSubject, experiments_of
from runs.withholding.fields import A_SETTING
from runs.withholding.occurrences import SEARCHED, elsewhere
from runs.withholding.search_terms import MAX_WORDS_CHARS, typed_needles
from runs.withholding.subject import TEXTS, Subject, matching, subject_in, withholding_of

# With the places, these stay under Django's limit on a form's fields.
MAX_PARTS_SHOWN = 500


class PlacesField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[Place]:
        try:
            places = [place.split(":") for place in value or ()]
            return [Place(experiment=id) if seq == "design" else Place(id, int(seq)) for id, seq in places]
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
class WithholdPage(TemplateView):
    """Words to look for are posted, never put in the address, where logs and histories would keep them."""

    template_name = "withholding/withhold.html"

    @cached_property
    def subject(self) -> Subject | DesignSubject:
        user, place = self.request.user, dict(self.kwargs)
        if "experiment_id" in place:
            return DesignSubject(experiment_for(user, place["experiment_id"], Role.ADMIN))
        return subject_in(run_for(user, place.pop("run_id"), Role.ADMIN), **place)

    @cached_property
    def form(self) -> WithholdForm:
        posted = self.request.POST
        return WithholdForm(posted if "withhold" in posted else None, initial=posted.dict())

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        subject = self.subject
        if self.form.is_valid():
            ticked = request.POST.getlist("fields") if "choosing" in request.POST else None
            try:
                done = withhold(subject, **self.form.cleaned_data, by=signed_in(request), fields=ticked)
            except ValidationError as error:
                for field, problems in error.message_dict.items():
                    self.form.add_error("reason" if field == "reason" else None, problems)
            else:
                messages.success(request, f"Withheld {counted(done.count, 'text')}.")
                return redirect(subject.path)
        return self.get(request, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        subject, posted = self.subject, self.request.POST
        words = posted.get("words", "")[:MAX_WORDS_CHARS]
        if isinstance(subject, Subject):
            owner: Run | Experiment = subject.run
            withholding, parts = withholding_of(subject.run.id, subject.record.seq), subject.parts
            parts = [part for part in parts if part.obstacle != A_SETTING]
        else:
            owner, withholding, parts = (
                subject.experiment,
                None,
                matching(subject.parts, typed_needles(words)),
            )
        # After a withholding, the rest of the entry is no longer what the page is about.
        before = withholding is None or bool(words)
        found = elsewhere(subject, signed_in(self.request), words, before=before)
        suggested = [part.path for part in subject.suggested(words)] if before else []
        return {
            "subject": subject,
            "owner": owner,
            "form": self.form,
            "words": words,
            "parts": parts[:MAX_PARTS_SHOWN],
            "more_parts": len(parts) > MAX_PARTS_SHOWN,
            "ticked_parts": posted.getlist("fields") if self.form.is_bound else suggested,
            "found": found,
            "searched": SEARCHED,
            "choices": any(not place.obstacle for place in found.listed)
            or any(not p.obstacle for p in parts),
            "ticked": posted.getlist("also"),
            "withholding": withholding,
            "warnings": list(_warnings(subject)),
        }


def _warnings(subject: Subject | DesignSubject) -> Iterator[str]:
    """What a withholding here costs, beyond the text."""
    if isinstance(subject, DesignSubject) or (subject.is_spec and experiments_of(subject.run).exists()):
        yield (
            "A text goes from the experiment's design and from all the runs that were made from it. "
            "The experiment cannot be resumed afterwards."
        )
    elif subject.is_spec and not subject.run.closed:
        yield "The run is live. From now on its members are sent [withheld] in place of what you withhold."
    has_details = any(part.path != TEXTS for part in subject.parts)
    if isinstance(subject, Subject) and has_details and format_of(subject.run.id) == 1:
        yield (
            "This run is stored in record format 1. If its goal, a persona, a prompt, a vote or a key is "
            "withheld, the run can no longer be exported."
        )
