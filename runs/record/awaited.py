"""Whom a live round is waiting for, read from the record without folding it."""

from django.db.models import Max, Q

from boards.models import Entry
from boards.reading import posts_of, records
from runs.models import Run
from runs.record.activity import latest_signs
from runs.spec.members import kind_of

MOST_NAMED = 6


def awaited_in(run: Run) -> list[str]:
    """Returns the members whose turn it is and who have not finished it, in the roster's order."""
    if run.status != "running" or not run.rounds or not run.has_spec:
        return []
    latest = latest_signs(run.id)
    outsiders = {seat["name"] for seat in run.spec_data["members"] if kind_of(seat).external}
    yet_to_speak = _yet_to_speak(run, outsiders) if outsiders else set()
    present = (name for name in run.members if latest.get(name) != "member_dropped")
    return [name for name in present if name in yet_to_speak or latest.get(name) == "turn_started"]


def waiting_sentence(names: list[str]) -> str:
    if not names:
        return ""
    more = len(names) - MOST_NAMED
    *first, last = [*names[:MOST_NAMED], f"{more:,} more"] if more > 0 else names
    return f"Waiting for {', '.join(first)}{' and ' if first else ''}{last}."


def _yet_to_speak(run: Run, outsiders: set[str]) -> set[str]:
    """An external member's turn has no entry for its start. It ends with a result, or by running out."""
    entries = Entry.objects.filter(board_id=run.id)
    round_began = entries.filter(type="round_started").aggregate(seq=Max("seq"))["seq"] or 0
    floors = list(records(run.id, Q(type="floor"), after=round_began))
    called = outsiders.intersection(floors[-1].data["speakers"]) if floors else outsiders
    ended = entries.filter(seq__gt=round_began, type__in=("turn", "held")).values_list("member", flat=True)
    spoken = posts_of(run.id).filter(seq__gt=round_began, kind="result").values_list("author", flat=True)
    return called.difference(ended, spoken)
