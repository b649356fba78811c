"""Form fields for the parts of a spec that are lists or long texts."""

import re
from typing import Any, get_args

from django import forms

from runs.kit.json_field import BoundedJSONField
from runs.spec.members import Effort
from runs.spec.until import parse_condition

_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
_DASHES = re.compile(r"^(\\*---[ \t]*)$", re.MULTILINE)
_ESCAPED_DASHES = re.compile(r"^\\(\\*---[ \t]*)$", re.MULTILINE)


def word(label: str, placeholder: str = "", help_text: str = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder})
    return forms.CharField(label=label, required=False, help_text=help_text, widget=widget)


def whole(label: str, placeholder: object = "", help_text: str = "") -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": placeholder})
    return forms.IntegerField(label=label, required=False, help_text=help_text, widget=widget)


def real(label: str, placeholder: object = "", help_text: str = "") -> forms.FloatField:
    widget = forms.NumberInput({"placeholder": placeholder})
    return forms.FloatField(label=label, required=False, help_text=help_text, widget=widget)


def choice(label: str, choices: dict[str, str], help_text: str = "") -> forms.CharField:
    """The spec's own checks judge the value, so that the form says what the command line would."""
    return forms.CharField(
        label=label, required=False, help_text=help_text, widget=forms.Select(None, choices.items())
    )


class Paragraphs(forms.CharField):
    def __init__(self, label: str, *, rows: int = 2, placeholder: str = "", help_text: str = "") -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder})
        super().__init__(label=label, required=False, help_text=help_text, widget=widget)

    def to_python(self, value: Any) -> Any:
        # Browsers send every line break as CR LF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Paragraphs):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in super().to_python(value).split("\n") if line.strip()]


class Replies(Paragraphs):
    """Texts divided by a line of three dashes. A backslash before such a line keeps it in its text."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return "\n---\n".join(_DASHES.sub(r"\\\1", reply) for reply in value)

    def to_python(self, value: Any) -> Any:
        typed = super().to_python(value)
        return [_ESCAPED_DASHES.sub(r"\1", reply.strip()) for reply in _DIVIDER.split(typed)] if typed else []


def effort() -> forms.CharField:
    return choice("Reasoning effort", {"": "Default", **{name: name for name in get_args(Effort)}})


def extra_body() -> forms.JSONField:
    widget = forms.TextInput({"placeholder": '{"top_k": 20}'})
    return _OptionalJSON(label="Extra settings", required=False, help_text="As JSON.", widget=widget)


class _OptionalJSON(BoundedJSONField):
    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class PriceField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            label="Price",
            required=False,
            help_text="Dollars a million tokens, in / out.",
            widget=forms.TextInput({"placeholder": "0.15 / 0.60"}),
        )

    def prepare_value(self, value: Any) -> Any:
        return f"{value['input']} / {value['output']}" if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        if not (typed := super().to_python(value)):
            return None
        try:
            input_price, output_price = map(float, typed.replace("$", "").split("/"))
        except ValueError:
            raise forms.ValidationError("Give two numbers, as in 0.15 / 0.60.") from None
        return {"input": input_price, "output": output_price}


def check_condition(name: str, argument: str) -> None:
    try:
        parse_condition(f"{name} {argument}")
    except ValueError as error:
        raise forms.ValidationError(str(error)) from None
