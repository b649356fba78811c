"""Links a replay to its source again, once both have been imported into one project."""

from contextlib import suppress

from django.db.models import Q

from boards.models import Entry, Project
from runs.models import Run
from runs.replay.models import Replay, terms_entry
from runs.replay.terms import Terms
from runs.spec.errors import SpecError


def link_imported(project: Project) -> None:
    """They may arrive in either order."""
    named_so = Q(name__startswith="Replay of ") | Q(name__startswith="Fork of ")
    for each in Run.objects.filter(named_so, project=project, imported=True, replay__isnull=True):
        with suppress(SpecError):
            _link(each)


def _link(run: Run) -> None:
    entry = terms_entry(run.id)
    if entry is None or not isinstance(head := entry.data.get("source_head"), dict):
        return
    Terms.from_json(entry.data)
    sources = Run.objects.filter(pk=str(entry.data.get("source")), project_id=run.project_id)
    # The head shows that this is the very run that was replayed, and not just one with its id.
    if (source := sources.first()) and Entry.objects.filter(
        board_id=source.id, hash=head.get("hash")
    ).exists():
        Replay.objects.get_or_create(run=run, defaults={"source": source})
