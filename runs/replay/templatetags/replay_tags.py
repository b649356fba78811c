"""What the run page says about replays: `{% load replay_tags %}`."""

from django import template

from runs.models import Run
from runs.replay.models import Replay
from runs.replay.planning import why_not_replayable
from runs.replay.report import as_typed, terms_sentence

LISTED = 10

register = template.Library()
register.filter("terms_sentence", terms_sentence)
register.filter("as_typed", as_typed)


@register.filter
def replayable(run: Run) -> bool:
    return why_not_replayable(run) is None


@register.filter
def latest_replays(run: Run) -> list[Replay]:
    return list(
        Replay.objects.filter(source=run, run__is_sample=False)
        .select_related("run")
        .order_by("-run__created_at")[:LISTED]
    )
