from functools import cached_property

from django.db import models
from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.reading import records
from runs.models import Run
from runs.replay.terms import Terms

_AMONG_FIRST = 10


class Replay(models.Model):
    """Links a run to the one that it replays. What was changed is in its chain, as the `replay` entry."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="replay")
    source = models.ForeignKey(Run, models.PROTECT, related_name="replays")

    def __str__(self) -> str:
        return f"{self.run_id}, a replay of {self.source_id}"

    def get_absolute_url(self) -> str:
        return f"/runs/{self.run_id}/comparison/"

    @cached_property
    def terms(self) -> Terms:
        return terms_of(self.run_id)


def terms_entry(run_id: str) -> Record | None:
    return next(records(run_id, Q(type=entry_types.REPLAY, seq__lte=_AMONG_FIRST)), None)


def terms_of(run_id: str) -> Terms:
    """Of any run: one that is no replay changed nothing, and an imported fork may have terms but no link."""
    entry = terms_entry(run_id)
    return Terms.from_json(entry.data) if entry else Terms()


def replay_of(run: Run) -> Replay | None:
    return getattr(run, "replay", None)
