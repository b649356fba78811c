"""Says a spec's problems in the words of the New run form, which has boxes and labels, not tables."""

import re

from django import forms

_PHRASES = {
    "is required; add it": "this is needed; fill it in",
    "remove [judge] or the 'check' condition": "choose a check or a model judge, and not both",
    "add 'check COMMAND' to until, or a [judge]": "choose a check or a model judge",
    "'agreed' needs a roster": "ending on agreement needs a roster",
    "'agreed' could end": "agreement could end",
    "the 'said' word": "this word",
    "set decide to member:NAME": "name a member who decides",
    "add a [[members]] table for each": "add one",
    "remove it, or set": "clear this, or set",
    "remove it, or use": "clear this, or use",
    "remove one of the two": "clear one of the two",
    "must be text in quotes": "must be text",
}
# What a person typed is quoted, and stays as it is.
_QUOTED_OR_FIELD = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|\b[a-z]+(?:[_.][a-z]+)+\b")


def in_form_words(message: str, form: forms.BaseForm) -> str:
    def label_of(match: re.Match[str]) -> str:
        field = form.fields.get(match[0].replace(".", "__"))
        return f"“{field.label}”" if field and field.label else match[0]

    for in_a_spec, in_the_form in _PHRASES.items():
        message = message.replace(in_a_spec, in_the_form)
    return _QUOTED_OR_FIELD.sub(label_of, message)
