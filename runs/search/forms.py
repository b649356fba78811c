"""A search's parameters, the same for the page and the API."""

from dataclasses import fields

from django import forms

from boards.posts import KINDS
from boards.text import storable
from runs.access import Person
from runs.kit.run_filters import OUTCOMES
from runs.search.finding import PAGE, Filters, Results, search
from runs.search.query import MAX_QUERY_CHARS, parse

MAX_PAGE = 200


class QueryField(forms.Field):
    """Takes any text. Of a long paste, the first words are enough to find it."""

    def to_python(self, value: str | None) -> str:
        text = storable((value or "").replace("\0", " ")).strip()
        if len(text) <= MAX_QUERY_CHARS:
            return text
        return text[: MAX_QUERY_CHARS + 1].rsplit(maxsplit=1)[0][:MAX_QUERY_CHARS]


class SearchForm(forms.Form):
    q = QueryField(required=False, help_text='Words, "a phrase", a prefix* or an -excluded word.')
    project = forms.CharField(required=False, help_text="A project's slug.")
    run = forms.CharField(required=False, max_length=32, help_text="A run's id.")
    member = forms.CharField(required=False, max_length=300, help_text="The author's name, in any case.")
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *((kind, kind) for kind in KINDS)])
    outcome = forms.ChoiceField(
        required=False, choices=[("", "Any outcome"), *((key, name) for key, (name, _) in OUTCOMES.items())]
    )
    label = forms.CharField(required=False, help_text="The name of a label on the post.")
    before = forms.IntegerField(required=False, min_value=1, max_value=2**62, help_text="From `next`.")
    limit = forms.IntegerField(required=False, min_value=1, max_value=MAX_PAGE)

    def results(self, user: Person) -> Results | None:
        """None until there is something to look for."""
        chosen = self.cleaned_data
        terms = parse(chosen["q"])
        if not (terms or chosen["label"] or chosen["member"]):
            return None
        given = {field.name: chosen[field.name] for field in fields(Filters) if field.name in chosen}
        filters = Filters(**given, leaves_out_samples=True)
        return search(user, terms, filters, before=chosen["before"], limit=chosen["limit"] or PAGE)
