"""The entry that an admin is looking to withhold, and its parts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import Http404

from boards import entry_types
from boards.chain import Record
from boards.details import details_in
from boards.masking import Withheld, is_masked
from boards.posts import post_id, post_number
from boards.reading import posts_of, records, unmasked_records, withheld_in
from boards.text import listed, quoted
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.withholding.applying import Selection, details_of
from runs.withholding.fields import OPENED_SEQ, RunFields, goes_by_default, label_of, words_of
from runs.withholding.search_terms import Needle, found_in, keys_in, needles_in, typed_needles

TEXTS = "texts"
"""Among the paths of an entry's details, this stands for its named texts."""

_NAMES: dict[str, str] = {
    entry_types.TURN: "raw reply",
    entry_types.REFUSAL: "refused post",
    entry_types.CHECK: "verifier's output",
    entry_types.NOTICE: "notice to a member",
    entry_types.TOOL_RESULT: "tool result",
    entry_types.TURN_STARTED: "prompt",
    entry_types.WITHHELD: "reason for a withholding",
    entry_types.CLOSED: "outcome",
    entry_types.SPEC: "spec",
    entry_types.KEY: "key's name",
    entry_types.REPLAY: "swaps of a replay",
}


@dataclass(frozen=True, slots=True)
class Part:
    """Something in an entry or a design that can be withheld by itself."""

    path: str
    label: str
    text: str
    by_default: bool
    obstacle: str = ""


def matching(parts: Sequence[Part], needles: Sequence[Needle]) -> list[Part]:
    return [part for part in parts if found_in(part.text, needles)]


def named(parts: Sequence[Part], paths: Collection[str]) -> list[Part]:
    """Raises `ValidationError` for a path that is not there, or that cannot be withheld."""
    by_path = {part.path: part for part in parts}
    for path in paths:
        if path not in by_path:
            fields = listed(list(by_path), limit=20) or "none"
            raise ValidationError({"fields": f"{quoted(path)} is not there to withhold. Left are: {fields}."})
        if obstacle := by_path[path].obstacle:
            raise ValidationError({"fields": f"{by_path[path].label}: {obstacle}"})
    return [by_path[path] for path in paths]


class Subject:
    def __init__(self, run: Run, record: Record, fields: RunFields | None = None) -> None:
        self.run, self.record, self.project = run, record, run.project
        self._fields = fields or RunFields(run)

    @property
    def post_id(self) -> str | None:
        return post_id(self.record.data["number"]) if self.record.type == entry_types.POST else None

    @property
    def name(self) -> str:
        record = self.record
        return f"post {self.post_id}" if self.post_id else _NAMES.get(record.type, f"{record.type} entry")

    @property
    def is_spec(self) -> bool:
        return self.record.seq == SPEC_SEQ

    @property
    def seqs(self) -> list[int]:
        """A post goes together with the reply that it came from, and a script's words with the script."""
        reply = self.record.data.get("turn") if self.post_id else None
        seats = self.run.spec_data.get("members", ())
        scripted = any(seat["name"] == self.record.member and seat.get("replies") for seat in seats)
        return [*filter(None, [scripted and SPEC_SEQ, reply]), self.record.seq]

    @property
    def path(self) -> str:
        place = f"posts/{self.post_id}" if self.post_id else f"entries/{self.record.seq}"
        return f"{self.run.get_absolute_url()}{place}/withhold/"

    @cached_property
    def parts(self) -> list[Part]:
        """Those that are still to be seen. The opening entry only repeats the spec, and goes with that."""
        record, parts = self.record, []
        if record.texts and not record.withheld:
            label = "scripts' replies" if self.is_spec else "text"
            parts.append(Part(TEXTS, label, "\n".join(record.texts.values()), by_default=True))
        for path, detail in details_of(record).items() if record.seq != OPENED_SEQ else ():
            # What goes with a post is decided when it is withheld, by what then stays in view.
            by_default = not self.post_id and goes_by_default(path, detail)
            obstacle = self._fields.obstacle(record.seq, path, detail)
            parts.append(
                Part(path, label_of(path, record.data), words_of(path, detail), by_default, obstacle)
            )
        return parts

    def chosen(self, words: str = "", paths: Collection[str] | None = None) -> list[Part]:
        """The parts named, or else those that hold the words, or else those that go by default."""
        if paths is not None:
            return named(self.parts, paths)
        free = [part for part in self.parts if not part.obstacle]
        holding = matching(free, typed_needles(words))
        if holding and self.is_spec:
            return holding
        return [part for part in free if part in holding or part.by_default]

    def suggested(self, words: str = "") -> list[Part]:
        """What the page ticks. A key in one field of a spec is no reason to hide the rest."""
        chosen = self.chosen(words)
        with_keys = [part for part in chosen if keys_in(part.text)]
        return with_keys if with_keys and self.is_spec and not words else chosen

    def holding(self, needles: Sequence[Needle]) -> list[Part]:
        """The parts with these words. A detail is short and often repeats, so only a sure match counts."""
        sure = [needle for needle in needles if needle.sure]
        return [part for part in self.parts if found_in(part.text, needles if part.path == TEXTS else sure)]

    def copies_of(self, needles: Sequence[Needle]) -> list[Part]:
        """What goes when the entry is named as a copy: the parts with these words, or else its usual ones."""
        holding = self.holding(needles)
        if holding:
            return named(holding, [part.path for part in holding if not part.obstacle] or [holding[0].path])
        # It may be named for words that have gone already, which is no reason to hide the rest.
        return [] if self.record.seq in withheld_in(self.run.id).details else self.chosen()

    def name_of(self, parts: Sequence[Part]) -> str:
        """Such as "goal, ann.persona in the spec"."""
        if parts[0].path == TEXTS or not (self.is_spec or self.post_id):
            return self.name
        labels = listed([part.label for part in parts], limit=5)
        return f"{labels} of {self.name}" if self.post_id else f"{labels} in the spec"

    def selection(self, parts: Sequence[Part]) -> Selection:
        paths = {part.path for part in parts}
        # A post that is withheld already may still have a vote that should go with it.
        takes_texts = TEXTS in paths or (self.post_id and self.record.withheld)
        return Selection(
            set(self.seqs) if takes_texts else set(), {(self.record.seq, path) for path in paths - {TEXTS}}
        )

    def secrets(self, parts: Sequence[Part] | None = None) -> list[str]:
        """What is to be withheld and what was, so that copies can still be found. Never show these."""
        seq, withheld = self.record.seq, withheld_in(self.run.id)
        stored = next(unmasked_records(self.run.id, Q(seq=seq)))
        if parts is None:
            parts = [] if seq in withheld.entries and self.is_spec else self.suggested()
        paths = {part.path for part in parts} | withheld.details.get(seq, {}).keys()
        secrets: list[str] = []
        if (TEXTS in paths or seq in withheld.seqs) and not stored.withheld:
            secrets += [stored.texts["text"]] if self.post_id else stored.texts.values()
        for path, detail in details_in(stored.data).items():
            if path in paths and not is_masked(detail):
                secrets.append(words_of(path, detail))
            # A run is named after the start of its goal, and its replays after the run.
            if path in paths and path == "/spec/goal":
                secrets.append(str(detail).partition("\n")[0][:80])
        return secrets

    def needles(self, words: str = "", parts: Sequence[Part] | None = None) -> list[Needle]:
        return typed_needles(words) or needles_in(self.secrets(parts))


def subject_in(run: Run, post_id: str | None = None, seq: int | None = None) -> Subject:
    if post_id is not None:
        seq = posts_of(run.id).filter(number=post_number(post_id) or 0).values_list("seq", flat=True).first()
    record = next(records(run.id, Q(seq=seq or 0)), None)
    if record is None or not (Subject(run, record).parts or record.seq in withheld_in(run.id).entries):
        raise Http404("This run has no such text.")
    return Subject(run, record)


def withholding_of(run_id: str, seq: int) -> dict[str, str] | None:
    """Who first withheld something of an entry, and why."""
    for record in records(run_id, Q(type=entry_types.WITHHELD), after=seq):
        if seq in Withheld.by([record]).entries:
            reason = record.texts.get("reason") or record.data.get("reason", "")
            return {"by": record.data.get("by", ""), "reason": reason}
    return None
