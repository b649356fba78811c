"""Keeps what was withheld in a run from coming back in its replays."""

from collections.abc import Iterable

from django.db.models import Q

from boards.chain import Record
from boards.posts import WITHHELD
from boards.reading import sealed_entries, withheld_seqs
from boards.writer import Writer
from runs.record.frozen_spec import SPEC_SEQ
from runs.replay.models import Replay


class Secrets:
    """What members said in a run, or in those that it replays in turn, and an admin then withheld."""

    def __init__(self, run_id: str) -> None:
        self._withheld = {each: withheld_seqs(each) for each in _with_sources(run_id)}
        self._said: set[tuple[str, str]] = set()
        for each, seqs in self._withheld.items():
            for _, sealed in sealed_entries(each, Q(seq__in=seqs)) if seqs else ():
                record = sealed.open()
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
        from_a_reply = record.type in ("post", "refusal") and "turn" in record.data
        return {record.seq, record.data["turn"]} if from_a_reply else {record.seq}

    def _repeats(self, record: Record) -> bool:
        spoken = record.type in ("post", "turn", "refusal", "spec")
        return spoken and any((record.member, text) in self._said for text in record.texts.values())


def withhold_as_source_does(board: Writer, seqs: Iterable[int]) -> None:
    reason = "It is withheld in the run that this one replays."
    board.append("withheld", {"seqs": sorted(seqs), "by": "replay", "reason": reason})


def scripts_withheld(run_id: str) -> bool:
    """In the run, or in one that it replays, whose scripts its spec repeats."""
    return any(SPEC_SEQ in withheld_seqs(each) for each in _with_sources(run_id))


def _with_sources(run_id: str | None) -> list[str]:
    line: list[str] = []
    # Imported runs could name each other.
    while run_id and run_id not in line:
        line.append(run_id)
        run_id = Replay.objects.filter(pk=run_id).values_list("source_id", flat=True).first()
    return line
