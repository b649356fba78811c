"""Keeps a withheld text from coming back with an import, as when a log is imported again after it grew."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from django.db.models import Q

from boards import entry_types
from boards.details import is_commonplace, value_at
from boards.masking import Withheld, is_masked
from boards.models import Board
from boards.posts import WITHHELD
from boards.reading import records, unmasked_records
from boards.writer import Writer
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.withholding.applying import Selection, details_of, withhold_in
from runs.withholding.fields import RunFields, is_compared, words_of
from runs.withholding.search_terms import folded

REASON = "The same text is withheld in an earlier import."


@dataclass(slots=True)
class _Withheld:
    said: set[tuple[str, str]] = field(default_factory=set)
    """Who said it, and what."""
    details: set[str] = field(default_factory=set)


def withhold_returning_texts(run: Run, board: Writer) -> None:
    """Call it in the transaction that makes imported entries visible."""
    imported = Board.objects.filter(run__project_id=run.project_id, run__imported=True)
    withheld = _withheld_in(
        tuple(imported.exclude(withheld="[]").order_by("pk").values_list("pk", "withheld"))
    )
    if not (withheld.said or withheld.details):
        return
    board.flush()
    returning, fields = Selection(), RunFields(run)
    for record in records(run.id):
        if withheld.said.intersection(_said_in(record.member, record.type, record.texts)):
            returning.seqs.add(record.seq)
        for path, detail in details_of(record).items():
            if folded(words_of(path, detail)) in withheld.details and not fields.obstacle(
                record.seq, path, detail
            ):
                returning.details.add((record.seq, path))
    if returning:
        withhold_in(run, board, returning, by="import", reason=REASON)


@lru_cache(maxsize=1)
def _withheld_in(boards: tuple[tuple[str, str], ...]) -> _Withheld:
    """Read once for all the runs of a file. Each board comes with its row's list of what is withheld."""
    found = _Withheld()
    for board_id, listed in boards:
        withheld = Withheld.from_text(listed)
        span = Q(seq__range=(min(withheld.entries), max(withheld.entries)))
        for record in unmasked_records(board_id, span):
            if record.seq in withheld.seqs and record.type != entry_types.WITHHELD:
                found.said.update(_said_in(record.member, record.type, record.texts))
            for path in withheld.details.get(record.seq, ()):
                detail = value_at(record.data, path)
                words = words_of(path, detail)
                is_own_field = record.seq == SPEC_SEQ and not is_compared(path)
                if not is_masked(detail) and (is_own_field or not is_commonplace(words)):
                    found.details.add(folded(words))
    return found


def _said_in(member: str, type: str, texts: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A post counts as a whole: its other columns alone may be those of every post in the file."""
    for text in [texts["text"]] if type == entry_types.POST else texts.values():
        if text.strip() and text != WITHHELD:
            yield member, folded(text)
