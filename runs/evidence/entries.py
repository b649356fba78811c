"""A run's entries, by section and by page."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Count, Q
from django.http import Http404

from boards import entry_types
from boards.chain import Record
from boards.models import Entry
from boards.posts import WITHHELD
from boards.reading import records
from runs.replay.withheld import scripts_withheld
from runs.spec.private_addresses import without_private_addresses
from runs.traces import entry_types as traced
from runs.traces.whole_texts import with_whole_texts

SECTIONS = {
    "turns": (entry_types.TURN, traced.MODEL_CALL),
    "tools": (*traced.CALLS, traced.TOOL_OUTPUT),
    "spans": (traced.OTHER_SPAN,),
    "deliveries": (entry_types.DELIVERY,),
    "refusals": (entry_types.REFUSAL, entry_types.HELD),
    "policy": (entry_types.POLICY_SET, entry_types.POLICY, entry_types.CLAIMS_CLEARED),
    "checks": (entry_types.CHECK_STARTED, entry_types.CHECK, entry_types.GRADE),
    "keys": (entry_types.KEY,),
}
PAGE = 50


@dataclass(frozen=True, slots=True)
class PageOfEntries:
    records: list[Record]
    earlier: bool
    later: bool


def counts_by_type(run_id: str, member: str = "") -> Counter[str]:
    entries = Entry.objects.filter(_selection("", member), board_id=run_id)
    return Counter(dict(entries.values_list("type").annotate(Count("seq")).order_by()))


def page_of_entries(
    run_id: str,
    section: str = "",
    member: str = "",
    after: int | None = None,
    before: int | None = None,
) -> PageOfEntries:
    """Paged by seq, so that a page stays the same while the run grows."""
    seqs = Entry.objects.filter(_selection(section, member), board_id=run_id).values_list("seq", flat=True)
    if before is None:
        found = list(seqs.filter(seq__gt=after or 0).order_by("seq")[: PAGE + 1])
        earlier, later = bool(after) and seqs.filter(seq__lte=after).exists(), len(found) > PAGE
    else:
        found = list(seqs.filter(seq__lt=before).order_by("-seq")[: PAGE + 1])
        earlier, later = len(found) > PAGE, seqs.filter(seq__gte=before).exists()
    return PageOfEntries(
        [shown_entry(run_id, each) for each in records(run_id, Q(seq__in=found[:PAGE]))], earlier, later
    )


def entry_or_404(run_id: str, seq: int) -> Record:
    for record in records(run_id, Q(seq=seq)):
        return with_whole_texts(run_id, shown_entry(run_id, record))
    raise Http404("This run has no such entry.")


def _selection(section: str, member: str) -> Q:
    return (Q(type__in=SECTIONS[section]) if section else Q()) & (Q(member=member) if member else Q())


def shown_entry(run_id: str, record: Record) -> Record:
    """An entry as the evidence shows it, on its pages and in the API."""
    return _without_withheld_scripts(run_id, with_public_error(record))


def with_public_error(record: Record) -> Record:
    """Takes the operator's addresses out of an entry's error, where version 0.1.0 stored them."""
    name = "output" if record.type == entry_types.CHECK and record.data.get("error") else "error"
    if name not in record.texts:
        return record
    return replace(record, texts={**record.texts, name: without_private_addresses(record.texts[name])})


def _without_withheld_scripts(run_id: str, record: Record) -> Record:
    """A replay's terms repeat its source's scripts, which may have been withheld only in the source."""
    if record.type != entry_types.REPLAY or not scripts_withheld(run_id):
        return record
    hidden = {"before": [WITHHELD], "after": [WITHHELD]}
    swaps = [each | hidden if each["field"] == "replies" else each for each in record.data["swaps"]]
    earlier = [each | {"seat": _without_replies(each["seat"])} for each in record.data["earlier"]]
    return replace(record, data={**record.data, "swaps": swaps, "earlier": earlier})


def _without_replies(seat: dict[str, Any]) -> dict[str, Any]:
    return seat | {"replies": [WITHHELD]} if "replies" in seat else seat
