from typing import Any

from django import template
from django.forms import Form

from runs.models import Run
from runs.starting import held_keys, seats
from runs.starting.run_views import InterventionForm
from runs.starting.seat_views import mcp_configuration
from runs.system.address import public_url

register = template.Library()

MOST_KEYS_SHOWN = 50


@register.inclusion_tag("starting/keys.html")
def keys_panel(run: Run) -> dict[str, Any]:
    keys = held_keys.keys_of(run)
    return {
        "run": run,
        "keys": keys[:MOST_KEYS_SHOWN],
        "held": sum(key.holder is not None for key in keys),
        "total": len(keys),
        "more": len(keys[MOST_KEYS_SHOWN:]),
    }


@register.filter
def has_seats(run: Run) -> bool:
    return seats.takes_new_seats(run) or bool(seats.external_seats(run))


@register.inclusion_tag("starting/joining.html")
def how_to_join(run: Run) -> dict[str, Any]:
    address = public_url()
    return {"run": run, "address": address, "mcp_configuration": mcp_configuration(address, "TOKEN")}


@register.simple_tag
def intervention_form(run: Run) -> InterventionForm:
    return InterventionForm(None, run)


@register.inclusion_tag("starting/fields.html")
def fields(form: Form, names: str) -> dict[str, Any]:
    return {"fields": [form[name] for name in names.split()]}


@register.filter
def any_given(form: Form, names: str) -> bool:
    """Whether a folded part of a form holds anything that its reader should see."""
    return any(form[name].errors or _is_given(form[name].value()) for name in names.split())


def _is_given(value: object) -> bool:
    return value not in (None, "") and value is not False
