"""One `[[members]]` table as a form."""

from typing import Any

from django import forms

from runs.kit.json_field import BoundedJSONField
from runs.spec.members import SPEC_OF_KIND, MemberSpec
from runs.spec.modes import MEMBER_FIELD_NEEDS, mode_named, modes_that
from runs.spec.server_config import Operator
from runs.starting.design_fields import PlaceFields
from runs.starting.fields import (
    Paragraphs,
    PriceField,
    Replies,
    choice,
    effort,
    extra_body,
    real,
    whole,
    word,
)

# Each sends some 40 fields, and DATA_UPLOAD_MAX_NUMBER_FIELDS bounds a request.
MOST_MEMBERS = 50


def offered_kinds() -> dict[str, type[MemberSpec]]:
    return {name: table for name, table in SPEC_OF_KIND.items() if table.declared.web_fields is not None}


def _takes(table: type[MemberSpec], field: str) -> bool:
    return field in table.model_fields and not (field == "prompts" and table.declared.external)


class MemberForm(PlaceFields):
    name = word("Name")
    kind = choice("Kind", {})
    model = choice("Model", {})
    command = choice("Command", {})
    tag = word("Tag", "A")
    belief = word("First vote", "Drawn at random")
    persona = Paragraphs("Persona", rows=1, placeholder="Optional. What it cares about, or who it is.")
    replies = Replies("Replies", rows=3, help_text="One a turn, with a line of --- between them.")
    temperature = real("Temperature")
    top_p = real("Top p")
    max_tokens = whole("Most tokens a reply")
    reasoning_effort = effort()
    extra_body = extra_body()
    price = PriceField()
    accuracy = real("Accuracy", 0.6, "The chance that a drawn vote is the gold answer.")
    pull = real("Pull of peers", 0.5, "At 0 it never moves; at 1 it follows.")
    pace = real("Seconds a turn", 0)
    seed = whole("Seed")
    tools = forms.BooleanField(label="Give it the board as tools", required=False)
    arguments = BoundedJSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, operator: Operator, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "empty_permitted": False})
        for name, defined in (("model", operator.models), ("command", operator.commands)):
            prompt = f"Choose a {name}" if defined else "The operator has defined none"
            self.fields[name].widget.choices = [("", prompt), *((key, key) for key in defined)]
        kinds = offered_kinds()
        self.fields["kind"].widget.choices = [(kind, kind.capitalize()) for kind in kinds]
        for name, field in self.fields.items():
            own_name = name.partition("__")[0]
            field.widget.attrs["data-kinds"] = " ".join(
                kind for kind, table in kinds.items() if _takes(table, own_name)
            )
            if own_name in MEMBER_FIELD_NEEDS:
                field.widget.attrs["data-modes"] = " ".join(modes_that(MEMBER_FIELD_NEEDS[own_name]))
        self.fields["kind"].widget.attrs["data-modes"] = " ".join(modes_that(lambda mode: mode.gives_turns))

    def table(self, mode: str) -> dict[str, Any]:
        """Fields of other kinds are left out: the page hides them, but may still send them."""
        kind = self.cleaned_data.get("kind", "") if mode_named(mode).gives_turns else "external"
        table = offered_kinds().get(kind, MemberSpec)
        misplaced = [name for name, needs in MEMBER_FIELD_NEEDS.items() if not needs(mode_named(mode))]
        given = {
            name: value
            for name, value in (self.cleaned_data | self.prompts()).items()
            if _takes(table, name) and name not in misplaced and value not in (None, "")
        }
        return {**given, "kind": kind}


MemberFormSet = forms.formset_factory(
    MemberForm, extra=0, max_num=MOST_MEMBERS, absolute_max=MOST_MEMBERS + 1, validate_max=True
)
