"""Small pieces of a run's pages: `{% load run_tags %}`."""

from collections.abc import Mapping

from django import template
from django.utils.text import Truncator

from runs.kit.design_card import DesignCard
from runs.models import Run
from runs.record.awaited import awaited_in, waiting_sentence
from runs.record.faults import faults_of
from runs.record.results import spelled

register = template.Library()

_ENDINGS = {
    "check": ("Check passed", "good"),
    "after": ("Time limit", "warn"),
    "budget": ("Out of budget", "warn"),
    "count": ("Post limit", "warn"),
    "idle": ("Fell quiet", ""),
    "stalled": ("Stalled", "warn"),
    "board_full": ("Board full", "warn"),
    "members": ("All dropped", "bad"),
    "error": ("Error", "bad"),
}


@register.filter
def spelled_in(vote: str, run: Run) -> str:
    return spelled(run, vote)


@register.filter
def what_spoiled(run: Run) -> str:
    """Returns the first thing that a failing service said."""
    return next((fault.message for fault in faults_of(run) if fault.spoils), "")


@register.filter
def last_words(message: str) -> str:
    """Shortens a fault's message to the server's own words, which come last, in brackets."""
    _, bracket, said = message.partition(" (")
    return Truncator(said.removesuffix(")") if bracket else message).chars(60)


@register.filter
def whom_it_waits_for(run: Run) -> str:
    return waiting_sentence(awaited_in(run))


@register.filter
def of(colours: Mapping[str, str], answer: str) -> str:
    return colours[answer]


@register.inclusion_tag("pages/design_card.html")
def design_card(run: Run) -> dict[str, object]:
    return {"run": run, "card": DesignCard(run.spec)}


@register.inclusion_tag("pages/status.html")
def run_status(run: Run) -> dict[str, str]:
    label, tone = _status(run)
    return {"label": label, "tone": tone}


def _status(run: Run) -> tuple[str, str]:
    if not run.closed:
        return ("Queued", "") if run.status == "queued" else ("Live", "live")
    if run.spoiled and run.end_reason != "error":
        return "Spoiled", "bad"
    if run.end_reason == "done":
        return ("Verified", "good") if run.verified else ("Done, unverified", "info")
    if run.converged:
        return "Agreed", "info"
    return _ENDINGS.get(run.end_reason or "", ("No agreement" if run.converged is False else "Closed", ""))
