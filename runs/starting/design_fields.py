"""The fields of the New run form that give a swarm its design."""

import json
from typing import Any

from django import forms

from boards.decisions import MEMBER_PREFIX, RULES, deciding_member
from runs.spec.errors import SpecError
from runs.spec.members import PLACE_FIELDS, MemberSpec
from runs.spec.protocols import protocols
from runs.spec.run import RunSpec
from runs.spec.toml_text import parse_toml
from runs.starting.fields import Lines, Paragraphs, choice, whole, word

NOTHING = '""'
"""Typed in a box, it stands for an empty value, where an empty box stands for the default."""
_DEFAULT = {"": "Default"}
_YES_OR_NO = {**_DEFAULT, "true": "Yes", "false": "No"}


class Template(Paragraphs):
    def __init__(self, label: str, help_text: str = "") -> None:
        super().__init__(label, rows=1, placeholder="Default", help_text=help_text)
        self.strip = False


class Names(Lines):
    def to_python(self, value: Any) -> Any:
        names = super().to_python(value)
        return () if names == [NOTHING] else names or None


class Rounds(forms.CharField):
    """Rounds with commas between them. Any other text is passed on, for the spec to judge."""

    def __init__(self, label: str, placeholder: str, help_text: str) -> None:
        widget = forms.TextInput({"placeholder": placeholder})
        super().__init__(label=label, required=False, help_text=help_text, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        typed = super().to_python(value) or ""
        numbers = typed.replace(",", " ").split()
        are_rounds = numbers and all(number.isdecimal() and len(number) < 10 for number in numbers)
        return [int(number) for number in numbers] if are_rounds else typed


class TaskTable(Paragraphs):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        # A JSON string is a TOML string too.
        quoted = ([json.dumps(text, ensure_ascii=False) for text in pair] for pair in value.items())
        return "\n".join(map(" = ".join, quoted))

    def to_python(self, value: Any) -> Any:
        try:
            return parse_toml(super().to_python(value)) or None
        except SpecError as error:
            raise forms.ValidationError(str(error)) from None


class PromptFields(forms.Form):
    prompts__system = Template("System message", f"Type {NOTHING} for none.")
    prompts__first = Template("First turn")
    prompts__next = Template("Later turns")
    prompts__post = Template("One post, within {posts}")
    prompts__retry = Template("After a reply with no vote", f"Type {NOTHING} not to ask again.")

    def prompts(self) -> dict[str, Any]:
        """Returns the `prompts` table under its name, or nothing if every box is empty."""
        typed = {name: self.cleaned_data.get(name) or "" for name in PromptFields.base_fields}
        table = {
            name.removeprefix("prompts__"): "" if text.strip() == NOTHING else text
            for name, text in typed.items()
            if text.strip()
        }
        return {"prompts": table} if table else {}


class PlaceFields(PromptFields):
    """A member's place in the design."""

    count = whole("Copies", 1, "With 3, ann becomes ann1, ann2 and ann3.")
    votes = choice("Its vote counts", _YES_OR_NO)
    speaks = Rounds("Speaks", "always", "Or last, or rounds, as in 1, 3.")
    muted = Rounds("Muted in rounds", "None", "Nobody is handed those posts.")
    reads = Names("Reads only", rows=1, help_text=f"One name a line, or {NOTHING} for nobody.")


class DesignFields(PromptFields):
    protocol = choice("Protocol", {"": "None", **{name: each.title for name, each in protocols().items()}})
    topology = choice(
        "Who reads whom",
        {**_DEFAULT, "full": "Everybody", "ring": "A ring", "star": "A star", "none": "Nobody"},
    )
    order = choice(
        "Members speak", {**_DEFAULT, "together": "Together", "in-turn": "In turn", "shuffled": "Shuffled"}
    )
    anonymous = choice("Anonymous", _YES_OR_NO)
    window = whole("Rounds remembered", "All")
    seed = whole("Seed", 0, "For aliases and shuffling.")
    decide = choice("Decision rule", {**_DEFAULT, **{name: name.capitalize() for name in RULES}})
    decider = word("Or a member", "Who decides")
    vote__read = choice(
        "Where the vote is",
        {
            **_DEFAULT,
            "first-line": "First VOTE: line",
            "last-line": "Last VOTE: line",
            "answer": "An ANSWER: line",
            "boxed": "In \\boxed{}",
            "letter": "A letter, as (B)",
        },
        "By default last with a gold answer, so that reasons come first.",
    )
    vote__pattern = word("Or a pattern", help_text="A regular expression with one group.")
    task = TaskTable(
        "Values of the task",
        rows=1,
        placeholder='fact = "The bridge is closed."',
        help_text="TOML. Use one as {task.fact}.",
    )
    uses_gold = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any] | None:
        if decider := self.cleaned_data.get("decider"):
            if self.cleaned_data.get("decide"):
                self.add_error("decider", "Choose a rule or a member, and not both.")
            self.cleaned_data["decide"] = MEMBER_PREFIX + decider
        return super().clean()


def design_values(table: RunSpec | MemberSpec) -> dict[str, Any]:
    """Returns what these fields show for a stored run or member, defaults that it chose included."""
    fields = {*PLACE_FIELDS, "topology", "order", "anonymous", "decide"}
    if getattr(table, "protocol", None):
        fields.add("rounds")
    values = table.model_dump(mode="json", include=fields, exclude_none=True)
    shown = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in values.items()}
    if shown.get("reads") == []:
        shown["reads"] = NOTHING
    if decider := deciding_member(shown.get("decide", "")):
        shown |= {"decide": "", "decider": decider}
    prompts = table.prompts.given() if table.prompts else {}
    return shown | {f"prompts__{name}": template or NOTHING for name, template in prompts.items()}
