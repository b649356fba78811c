"""Reads where a run came from, and its votes under the extractor now in use."""

from typing import Any

from django.db.models import Q

from boards.models import Board
from boards.posts import Posted
from boards.reading import records
from runs.models import Origin, Run
from runs.record.scoring import first_extractor, turns_under

# Enough for the runs that one transaction rescores.
_KEPT = 32
_recent: dict[tuple[str, str], list[Posted]] = {}


def origin_of(run: Run) -> Origin | None:
    return Origin.objects.select_related("file").filter(board_id=run.id).first() if run.imported else None


def rescored_with(run: Run) -> str | None:
    if not run.declared.extracts_votes:
        return None
    return Origin.objects.filter(board_id=run.id).values_list("rescored_with", flat=True).first() or None


def extractor_of(run: Run) -> str | None:
    return rescored_with(run) or first_extractor(run.spec_data)


def rescored_turns(run: Run) -> list[Posted] | None:
    """None unless the run was scored again. These votes are stored nowhere: they follow from the record."""
    extractor = rescored_with(run)
    return turns_with(run, extractor) if extractor else None


def turns_with(run: Run, extractor: str) -> list[Posted]:
    key = Board.objects.values_list("head_hash", flat=True).get(pk=run.id), extractor
    turns = _recent.get(key)
    if turns is None:
        turns = list(turns_under(extractor, run.spec_data, records(run.id, Q(type="post"))))
        if len(_recent) >= _KEPT:
            _recent.clear()
        _recent[key] = turns
    return turns


def origin_json(run: Run) -> dict[str, Any] | None:
    origin = origin_of(run)
    if origin is None:
        return None
    return {
        "file": origin.file.name,
        "format": origin.file.format,
        "digest": origin.file.digest,
        "notes": origin.file.notes,
        "extractor": origin.rescored_with or first_extractor(run.spec_data),
    }
