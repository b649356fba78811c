"""Filters that any page may use: `{% load ui %}`."""

from datetime import datetime

from django import template
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from runs.kit.colours import member_colour, series_colour
from runs.kit.markdown import render_markdown
from runs.spec.money import dollars

LONGEST_ANSWER = 160

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("colour", member_colour)
register.filter("series", series_colour)
register.filter("dollars", dollars)


@register.filter
def in_section(request: HttpRequest, section: str) -> bool:
    return request.path.startswith(f"/{section}/")


@register.filter
def both_ends(answer: str) -> str:
    """Shortens a very long answer in its middle, as options often differ only at their end."""
    half = LONGEST_ANSWER // 2
    return answer if len(answer) <= LONGEST_ANSWER else f"{answer[:half]}…{answer[-half:]}"


@register.filter
def clock(milliseconds: int) -> str:
    """Time since a board opened, as 0:07 or 1:02:03."""
    minutes, seconds = divmod(int(milliseconds) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


@register.filter
def compact(number: int) -> str:
    """A count at a glance, as 950, 12.3k or 4M."""
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return str(number)


@register.filter
def ago(moment: datetime) -> str:
    recent = (timezone.now() - moment).total_seconds() < 60
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        moment.isoformat(timespec="seconds"),
        f"{moment:%Y-%m-%d %H:%M %Z}",
        "just now" if recent else f"{timesince(moment, depth=1)} ago",
    )
