"""Reads where a run came from, and its votes under the extractor now in use."""

from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.models import Board
from boards.posts import Posted
from boards.reading import format_of, records, withheld_in
from runs.models import Origin, Run
from runs.record.scoring import KeptVotes, first_extractor, normalised_gold, outcome, turns_under
from runs.record.withheld_votes import kept_votes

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
    if extractor is None:
        return None
    return (
        _turns(run, extractor, {}) if _scored_on_first_votes(run, extractor) else turns_with(run, extractor)
    )


def rescored_votes_kept(run: Run) -> KeptVotes:
    """What an export needs, beside the texts that it holds, to give the same turns as `rescored_turns`."""
    extractor = rescored_with(run)
    return kept_votes(run, extractor) if extractor and not _scored_on_first_votes(run, extractor) else {}


def turns_with(run: Run, extractor: str) -> list[Posted]:
    key = Board.objects.values_list("head_hash", flat=True).get(pk=run.id), extractor
    turns = _recent.get(key)
    if turns is None:
        turns = _turns(run, extractor, kept_votes(run, extractor))
        if len(_recent) >= _KEPT:
            _recent.clear()
        _recent[key] = turns
    return turns


def _turns(run: Run, extractor: str, kept: KeptVotes) -> list[Posted]:
    return list(turns_under(extractor, run.spec_data, records(run.id, Q(type=entry_types.POST)), kept))


def _scored_on_first_votes(run: Run, extractor: str) -> bool:
    """Whether 0.1.0 rescored the run after a withholding, which left withheld posts their first votes."""
    if not withheld_in(run.id) or format_of(run.id) != 1:
        return False
    gold = normalised_gold(run.spec_data, extractor)
    stored = Run.objects.values("converged", "answer", "correct").get(pk=run.id)
    if stored == outcome(turns_with(run, extractor), gold):
        return False
    return stored == outcome(_turns(run, extractor, {}), gold)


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
