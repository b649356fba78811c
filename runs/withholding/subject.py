"""The entry that an admin is looking to withhold."""

from dataclasses import dataclass

from django.db.models import Q
from django.http import Http404

from boards.chain import Record
from boards.posts import post_id, post_number
from boards.reading import posts_of, records, sealed_entries
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.withholding.search_terms import Needle, needles_in, typed_needles

_NAMES = {
    "turn": "raw reply",
    "refusal": "refused post",
    "check": "verifier's output",
    "notice": "notice to a member",
    "tool_result": "tool result",
    "turn_started": "prompt",
    "withheld": "reason for a withholding",
    "closed": "outcome",
}


@dataclass(frozen=True, slots=True)
class Subject:
    run: Run
    record: Record

    @property
    def post_id(self) -> str | None:
        return post_id(self.record.data["number"]) if self.record.type == "post" else None

    @property
    def name(self) -> str:
        record = self.record
        return f"post {self.post_id}" if self.post_id else _NAMES.get(record.type, f"{record.type} entry")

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

    def sealed_texts(self) -> list[str]:
        """Even once withheld, so that copies can still be found. Never show these."""
        stored = sealed_entries(self.run.id, Q(seq=self.record.seq))
        kept = {name: each["text"] for _, sealed in stored for name, each in sealed.texts.items()}
        return [kept["text"]] if self.post_id and "text" in kept else list(kept.values())

    def needles(self, words: str = "") -> list[Needle]:
        return typed_needles(words) or needles_in(self.sealed_texts())


def subject_in(run: Run, post_id: str | None = None, seq: int | None = None) -> Subject:
    if post_id is not None:
        seq = posts_of(run.id).filter(number=post_number(post_id) or 0).values_list("seq", flat=True).first()
    record = next(records(run.id, Q(seq=seq or 0)), None)
    if record is None or not record.texts:
        raise Http404("This run has no such text.")
    return Subject(run, record)


def withholding_of(run_id: str, seq: int) -> dict[str, str] | None:
    """Who withheld an entry, and why."""
    for record in records(run_id, Q(type="withheld"), after=seq):
        if seq in record.data["seqs"]:
            reason = record.texts.get("reason") or record.data.get("reason", "")
            return {"by": record.data.get("by", ""), "reason": reason}
    return None
