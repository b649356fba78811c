"""Withholds chosen parts of one run, together with the copies of them that Swarmboard itself made.

A persona is repeated in its member's prompts, a vote in the outcome, and a key in the post that claims it.
Nobody should have to find those one by one. What members and people quote is listed instead.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.details import Detail, details_in, field_of, is_commonplace
from boards.masking import (
    FEWEST_CHARS_OF_A_COPY,
    as_whole_words,
    is_masked,
    numbered_stand_in,
    spellings_of,
    stand_in_number,
)
from boards.posts import RUNNER
from boards.reading import posts_of, records, unmasked_records
from boards.writer import Writer
from runs.experiments.imported import remeasure
from runs.models import Run
from runs.record import summary
from runs.record.frozen_spec import SPEC_SEQ, spec_of
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import rescored_outcome
from runs.replay.models import terms_entry
from runs.replay.withheld import scripts_in_terms
from runs.withholding.fields import (
    OPENED_SEQ,
    RunFields,
    is_compared,
    stand_in_for,
    strings_in,
    words_of,
)
from runs.withholding.search_terms import folded, keys_in

# The texts of these entries are somebody's own words. Those of the others are put together by us.
_SPOKEN = (entry_types.POST, entry_types.TURN, entry_types.SPEC, entry_types.IMPORTED, entry_types.WITHHELD)


@dataclass(slots=True)
class Selection:
    """Parts of one run's record."""

    seqs: set[int] = field(default_factory=set)
    """The entries whose named texts are chosen."""
    details: set[tuple[int, str]] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.seqs or self.details)

    def add(self, other: "Selection") -> None:
        self.seqs |= other.seqs
        self.details |= other.details


def withhold_in(run: Run, board: Writer, chosen: Selection, *, by: str, reason: str) -> list[int]:
    """Returns the seqs of the entries of which something is newly withheld. The board must be locked."""
    board.flush()
    run.refresh_from_db()
    vars(run).pop("spec", None)
    following = _Following(run, board, chosen)
    seqs = following.seqs - board.state.withheld.seqs
    details = [(seq, path, stand_in) for (seq, path), stand_in in following.stand_ins.items()]
    if seqs or details:
        board.withhold(seqs, details, by=by, reason=reason)
        board.flush()
    _bring_row_up_to_date(run, board)
    return sorted(seqs | {seq for seq, _, _ in details})


def details_of(record: Record) -> dict[str, Detail]:
    """The details of an entry, as readers get it, that are still to be seen."""
    found = {} if record.type == entry_types.WITHHELD else details_in(record.data)
    # In the spec, a script's replies are only the names of the entry's texts.
    return {
        path: detail
        for path, detail in found.items()
        if not is_masked(detail) and not (isinstance(detail, str) and detail in record.texts)
    }


class _Following:
    """Works out all that goes with a selection, and the stand-in for each detail."""

    def __init__(self, run: Run, board: Writer, chosen: Selection) -> None:
        self.run, self.fields = run, RunFields(run)
        self.seqs = set(chosen.seqs)
        self.stand_ins: dict[tuple[int, str], Detail] = {}
        self._hidden_posts = chosen.seqs | board.state.withheld.seqs
        self._chosen = set(chosen.details)
        self._compared: dict[str, str] = {}
        """The stand-in of each chosen vote or key, by its compared form."""
        self._patterns: dict[str, re.Pattern[str]] = {}
        for record in self._entries(chosen.seqs):
            if record.type == entry_types.POST:
                self._chosen.update(self._given_away_by(record))
        if SPEC_SEQ in chosen.seqs and (terms := terms_entry(run.id)):
            self._chosen.update((seq, path) for seq, path, _ in scripts_in_terms(terms))
        if self._chosen:
            self._learn_chosen()
            for record in records(run.id):
                self._follow_into(record)

    def _entries(self, seqs: set[int]) -> Iterator[Record]:
        for record in records(self.run.id, Q(seq__range=(min(seqs), max(seqs)))) if seqs else ():
            if record.seq in seqs:
                yield record

    def _given_away_by(self, post: Record) -> Iterator[tuple[int, str]]:
        """The details that would still show a withheld post's words."""
        for path, detail in details_of(post).items():
            if not is_compared(path) or self._is_telling_vote(post.seq, path, detail):
                yield post.seq, path
        if post.data["kind"] in ("claim", "release"):
            for grant in records(self.run.id, Q(seq=post.seq - 1, type=entry_types.KEY)):
                if "/key" in details_of(grant) and not is_commonplace(grant.data["key"]):
                    yield grant.seq, "/key"

    def _is_telling_vote(self, seq: int, path: str, detail: Detail) -> bool:
        """Hiding a short word would only spoil the tally, as would hiding what stays in view elsewhere."""
        vote = words_of(path, detail)
        if is_commonplace(vote) or self.fields.obstacle(seq, path, detail):
            return False
        if path != "/vote":
            # An answer that it only ranked, as other posts may have too.
            return bool(keys_in(vote))
        casting = posts_of(self.run.id).filter(vote=vote).values_list("seq", flat=True)
        spec = {name: value for name, value in self.run.spec_data.items() if name != "members"}
        in_spec = any(folded(vote) in folded(text) for text in strings_in(spec))
        return self._hidden_posts.issuperset(casting) and not in_spec

    def _learn_chosen(self) -> None:
        forms = []
        for record in self._entries({seq for seq, _ in self._chosen}):
            for path, detail in details_of(record).items():
                if (record.seq, path) not in self._chosen:
                    continue
                if is_compared(path):
                    forms.append(self.fields.compared_form(path, detail))
                # A vote as one post spelled it says nothing of other entries.
                if is_compared(path) or record.type != entry_types.POST:
                    self._look_for(words_of(path, detail))
        first = self._highest_stand_in_number() + 1 if forms else 0
        self._compared = {form: numbered_stand_in(n) for n, form in enumerate(dict.fromkeys(forms), first)}

    def _look_for(self, words: str) -> None:
        for spelling in [*spellings_of(words), *(key.text for key in keys_in(words))]:
            if len(spelling.strip()) >= FEWEST_CHARS_OF_A_COPY:
                self._patterns[spelling.lower()] = as_whole_words(spelling, re.IGNORECASE)

    def _highest_stand_in_number(self) -> int:
        details = (detail for record in records(self.run.id) for detail in details_in(record.data).values())
        return max((stand_in_number(detail) or 0 for detail in details), default=0)

    def _follow_into(self, record: Record) -> None:
        details = details_of(record)
        for path, detail in details.items():
            if stand_in := self._compared_stand_in(path, detail):
                self.stand_ins[record.seq, path] = stand_in
                self._hide_its_post(record)
        is_hidden_post = record.type == entry_types.POST and record.seq in self.seqs
        for path, detail in details.items():
            if is_compared(path) and isinstance(detail, str):
                continue
            if (record.seq, path) in self._chosen or is_hidden_post or self._is_copy(record, path, detail):
                self.stand_ins[record.seq, path] = stand_in_for(path, detail)
        is_ours = record.type not in _SPOKEN or record.member == RUNNER
        if is_ours and not record.withheld and any(map(self._holds_chosen, record.texts.values())):
            self.seqs.add(record.seq)

    def _compared_stand_in(self, path: str, detail: Detail) -> str | None:
        if not (self._compared and is_compared(path) and isinstance(detail, str)):
            return None
        return self._compared.get(self.fields.compared_form(path, detail))

    def _hide_its_post(self, record: Record) -> None:
        """A post spells out its vote, and the post after a grant spells out the key."""
        if record.type == entry_types.POST:
            self.seqs.update(filter(None, [record.seq, record.data.get("turn")]))
        elif record.type == entry_types.KEY:
            announcing = posts_of(self.run.id).filter(seq=record.seq + 1, kind__in=("claim", "release"))
            self.seqs.update(filter(None, announcing.values_list("seq", "turn").first() or ()))

    def _is_copy(self, record: Record, path: str, detail: Detail) -> bool:
        if record.seq == OPENED_SEQ and field_of(path) not in ("said", "pattern"):
            return False
        # The spec is where texts come from. Only a task's values are copied within it.
        if record.seq == SPEC_SEQ and not any(seq == SPEC_SEQ for seq, _ in self._chosen):
            return False
        holds = self._holds_chosen(words_of(path, detail))
        return holds and not self.fields.obstacle(record.seq, path, detail)

    def _holds_chosen(self, text: str) -> bool:
        lowered = text.lower()
        return any(words in lowered and pattern.search(text) for words, pattern in self._patterns.items())


def _bring_row_up_to_date(run: Run, board: Writer) -> None:
    """The archive's row repeats the spec and the answer, and every list and page reads it."""
    landmarks = unmasked_records(run.id, Q(type__in=(entry_types.SPEC, entry_types.CLOSED)))
    shown = {record.type: board.state.withheld.mask_details(record) for record in landmarks}
    described = summary.description(spec_of(shown[entry_types.SPEC]))
    _update(run, {name: described[name] for name in ("spec_data", "name", "goal")})
    if (turns := rescored_turns(run)) is not None:
        _update(run, rescored_outcome(turns, run.spec_data, extractor_of(run)))
        remeasure(run)
    elif entry_types.CLOSED in shown:
        _update(run, {"answer": shown[entry_types.CLOSED].data.get("answer")})


def _update(run: Run, fields: dict[str, object]) -> None:
    Run.objects.filter(pk=run.pk).update(**fields)
    vars(run).update(fields)
    vars(run).pop("spec", None)
