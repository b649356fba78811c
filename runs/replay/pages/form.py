"""The form that swaps one member."""

import shlex
from typing import Any

from django import forms

from runs.models import Run
from runs.replay.report import as_typed
from runs.replay.swaps import Changes
from runs.replay.terms import MemberTable
from runs.spec.members import kind_of
from runs.spec.server_config import load_operator

LONGEST_ROUND_LIST = 200


def fresh_field() -> forms.Field:
    return forms.BooleanField(
        required=False,
        label="Reuse no turn",
        help_text="Asks every member again, which shows how much the run varies by chance.",
    )


class ReplayForm(forms.Form):
    fresh = fresh_field()

    def __init__(self, run: Run, seat: MemberTable | None, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.run, self.seat = run, seat
        self.swappable = _fields_for(seat) | _design_fields(run, seat) if seat else {}
        self.fields = {**self.swappable, "from_round": _round_field(run.rounds), **self.fields}

    @property
    def asked(self) -> dict[str, Any]:
        """The arguments of `plan_replay`, from what was sent or else from what the form opens with."""
        given = self.cleaned_data if self.is_bound else self.initial
        first = given.get("from_round") or 1
        return {
            "changes": self._changes() if self.is_bound else {},
            "from_round": first if first > 1 else None,
            "fresh": given.get("fresh", False),
        }

    def _changes(self) -> Changes:
        fields = {
            name: _comparable(self.cleaned_data[name])
            for name, field in self.swappable.items()
            if _comparable(self.cleaned_data[name]) != _comparable(field.initial)
        }
        return {self.seat["name"]: fields} if self.seat and fields else {}

    @property
    def command_line(self) -> str:
        asked = self.asked
        words = ["swarmboard", "replay", self.run.id]
        for name, fields in asked["changes"].items():
            for field, value in fields.items():
                words += ["--swap", f"{name}.{field}={as_typed(value)}"]
        words += ["--from-round", str(asked["from_round"])] if asked["from_round"] else []
        return shlex.join(words + ["--fresh"] * asked["fresh"])


def _comparable(value: object) -> object:
    """Browsers send CRLF, and fields lose their outer spaces. Neither is a swap."""
    return value.replace("\r\n", "\n").strip() or None if isinstance(value, str) else value


def _round_field(rounds: int) -> forms.Field:
    shared: dict[str, Any] = {
        "required": False,
        "help_text": "Earlier rounds are kept as they are. With no swap, the rest are run again.",
    }
    if rounds > LONGEST_ROUND_LIST:
        return forms.IntegerField(min_value=1, max_value=rounds, label="Start from round", **shared)
    later = [(round, f"Round {round}") for round in range(2, rounds + 1)]
    return forms.TypedChoiceField(
        choices=[(1, "The beginning"), *later], coerce=int, label="Start from", **shared
    )


def _fields_for(seat: MemberTable) -> dict[str, forms.Field]:
    kind, declared, fields = seat["kind"], kind_of(seat), dict[str, forms.Field]()
    if models := [name for name in load_operator().models if name != seat.get("model")]:
        keep = f"Keep {seat['model']}" if declared.calls_model else f"None: keep this {kind} member"
        choices = [("", keep), *((name, name) for name in models)]
        fields["model"] = forms.ChoiceField(choices=choices, required=False)
    if "tag" in seat:
        fields["tag"] = forms.CharField(max_length=100, initial=seat.get("tag"))
    if declared.simulated:
        fields["belief"] = forms.CharField(
            max_length=200,
            required=False,
            initial=seat.get("belief"),
            help_text="Its vote in round 1. Left empty, it draws one.",
        )
        fields["pull"] = forms.FloatField(
            min_value=0,
            max_value=1,
            initial=seat.get("pull"),
            help_text="At 0 it never moves; at 1 it follows the rest.",
        )
    if declared.named_by_operator or models:
        fields["persona"] = forms.CharField(
            required=False,
            initial=seat.get("persona"),
            widget=forms.Textarea({"rows": 4}),
            help_text="" if declared.named_by_operator else "It counts only if you choose a model.",
        )
    return fields


def _design_fields(run: Run, seat: MemberTable) -> dict[str, forms.Field]:
    """Offers the member's place in the design, and those of the spec's templates that it is sent."""
    if not run.declared.has_design or kind_of(seat).external:
        return {}
    counts = seat.get("votes", True)
    other_way = ("false", "Do not count it") if counts else ("true", "Count it")
    fields: dict[str, forms.Field] = {
        "votes": forms.ChoiceField(label="Its vote", choices=[("", "As it was"), other_way], required=False)
    }
    templates = run.spec_data.get("prompts", {}) | seat.get("prompts", {})
    for name, template in templates.items():
        fields[f"prompts.{name}"] = forms.CharField(
            label=f"Prompt: {name}", required=False, initial=template, widget=forms.Textarea({"rows": 3})
        )
    return fields
