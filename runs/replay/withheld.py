"""Keeps what was withheld in a run from coming back in its replays."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.details import details_in, field_of
from boards.masking import WithheldDetail, is_masked
from boards.posts import WITHHELD
from boards.reading import unmasked_records, withheld_seqs
from boards.writer import Writer
from runs.record.frozen_spec import SPEC_SEQ
from runs.replay.models import Replay


class Secrets:
    """What members said in a run, or in those that it replays in turn, and an admin then withheld."""

    def __init__(self, run_id: str) -> None:
        self._withheld = {each: withheld_seqs(each) for each in _with_sources(run_id)}
        self._said: set[tuple[str, str]] = set()
        for each, seqs in self._withheld.items():
            for record in unmasked_records(each, Q(seq__in=seqs)) if seqs else ():
                self._said.update((record.member, text) for text in record.texts.values())
        self._said -= {(member, text) for member, text in self._said if text in ("", WITHHELD)}

    @property
    def out_of_date(self) -> bool:
        return any(withheld_seqs(each) != seqs for each, seqs in self._withheld.items())

    def seqs_in(self, record: Record) -> set[int]:
        """The entry and its reply, if it stands in for a withheld text or, like a script, says it again."""
        stands_in = record.data.get("reused") and WITHHELD in record.texts.values()
        if not (stands_in or record.withheld or self._repeats(record)):
            return set()
        from_a_reply = record.type in (entry_types.POST, entry_types.REFUSAL) and "turn" in record.data
        return {record.seq, record.data["turn"]} if from_a_reply else {record.seq}

    def _repeats(self, record: Record) -> bool:
        spoken = record.type in (entry_types.POST, entry_types.TURN, entry_types.REFUSAL, entry_types.SPEC)
        return spoken and any((record.member, text) in self._said for text in record.texts.values())


def withhold_as_source_does(
    board: Writer, seqs: Iterable[int], details: Iterable[WithheldDetail] = ()
) -> None:
    board.withhold(seqs, details, by="replay", reason="It is withheld in the run that this one replays.")


def scripts_in_terms(terms: Record) -> list[WithheldDetail]:
    """A fork's terms repeat the script that a member had before it, which goes with the spec's scripts."""
    replies = (path for path in details_in(terms.data) if field_of(path) == "replies")
    return [(terms.seq, path, WITHHELD) for path in replies]


def scripts_withheld(run_id: str) -> bool:
    """In the run, or in one that it replays, whose scripts its spec repeats."""
    return any(SPEC_SEQ in withheld_seqs(each) for each in _with_sources(run_id))


def withheld_fields(spec: Mapping[str, Any]) -> list[str]:
    """The fields of a spec that hold a stand-in. A member would be sent that in place of the words."""
    masked = (path for path, detail in details_in(spec).items() if is_masked(detail))
    paths = (re.sub(r"/(\d+)", r"[\1]", path) for path in masked if path not in ("/name", "/folder"))
    return [path[1:].replace("/", ".") for path in paths if "/replies" not in path]


def _with_sources(run_id: str | None) -> list[str]:
    line: list[str] = []
    # Imported runs could name each other.
    while run_id and run_id not in line:
        line.append(run_id)
        run_id = Replay.objects.filter(pk=run_id).values_list("source_id", flat=True).first()
    return line
