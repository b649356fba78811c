"""One call to a member or a verifier, with its prompt rebuilt by the code that built it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, cast

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.models import Entry
from boards.posts import Posted, post_id
from boards.reading import posts_numbered, posts_of, records, shown
from boards.spans import from_spans
from runs.evidence.entries import with_public_error
from runs.members.base import Message
from runs.members.protocol import as_one_prompt
from runs.models import Run
from runs.modes.goal.judge import judge_messages
from runs.record.transcript import Transcript
from runs.spec.members import kind_of
from runs.traces.entry_types import MODEL_CALL
from runs.traces.prompts import sections_of
from runs.traces.whole_texts import with_whole_texts

CALL_TYPES = (entry_types.TURN_STARTED, entry_types.TURN, entry_types.CHECK_STARTED, entry_types.CHECK)
_CONVERSATION = (entry_types.TURN_STARTED, entry_types.TURN, entry_types.NOTICE, entry_types.TOOL_RESULT)
# A traced call is recorded just after its posts, of which there is one for each reply that it asked for.
_MOST_CHOICES = 128
_EFFECTS = (entry_types.POST, entry_types.REFUSAL, entry_types.NOTICE, entry_types.TOOL_RESULT)


@dataclass(frozen=True, slots=True)
class RecordedCall:
    started: Record
    finished: Record | None
    kind: str
    """The member's kind, or for a verifier `judge` or `check`."""
    messages: list[Message]
    effects: list[Record] = field(default_factory=list)
    """What the board made of the reply."""

    @property
    def prompt_text(self) -> str:
        """For a command member, exactly its standard input."""
        if kind_of({"kind": self.kind}).gets_token:
            return as_one_prompt(self.messages)
        return "\n\n".join(f"[{message.role}]\n{message.text}" for message in self.messages) + "\n"

    @property
    def handed(self) -> list[int]:
        return from_spans(self.started.data.get("prompt", {}).get("posts", ()))

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "started": asdict(self.started),
            "finished": self.finished and asdict(self.finished),
            "handed": [post_id(number) for number in self.handed],
            "messages": [
                {k: v for k, v in asdict(each).items() if v or k == "text"} for each in self.messages
            ],
            "effects": [asdict(record) for record in self.effects],
        }


def call_of_entry(run: Run, record: Record) -> RecordedCall | None:
    """An external member's missed turn has an end and no start, and so is no call."""
    if record.type == MODEL_CALL:
        return _traced(run, record)
    if record.type not in CALL_TYPES:
        return None
    seq = record.seq if record.type.endswith("_started") else record.data.get("started")
    for started in records(run.id, Q(seq=seq)) if seq else ():
        return _check(run, started) if started.type == entry_types.CHECK_STARTED else _turn(run, started)
    return None


def call_of_post(run: Run, post: Posted) -> RecordedCall | None:
    """The call that it was read from, or else the turn during which its author sent it through the API."""
    if run.declared.extracts_votes:
        following = records(run.id, Q(type=MODEL_CALL, seq__range=(post.seq, post.seq + _MOST_CHOICES)))
        own = (each for each in following if each.member == post.author and "post" in each.data)
        return next((_traced(run, each) for each in own), None)
    turns = Entry.objects.filter(
        board_id=run.id, member=post.author, type__in=(entry_types.TURN_STARTED, entry_types.TURN)
    )
    seq = post.turn or turns.filter(seq__lt=post.seq).order_by("-seq").values_list("seq", flat=True).first()
    for record in records(run.id, Q(seq=seq)) if seq else ():
        if post.turn or record.type == entry_types.TURN_STARTED:
            return call_of_entry(run, record)
    return None


def _traced(run: Run, record: Record) -> RecordedCall:
    """A call that a program made elsewhere. One entry holds its start and its end."""
    whole = with_whole_texts(run.id, record)
    texts = {name: whole.texts[name] for name in sorted(whole.texts, key=_place_among_texts)}
    prompt = texts.pop("prompt", "")
    if post := posts_numbered(run.id, [record.data["post"]] if "post" in record.data else []):
        texts = {"reply": post[0].text, **texts}
    messages = [Message(cast(Any, heading), text) for heading, text in sections_of(prompt)]
    began = replace(record, at=max(0, record.at - record.data.get("ms", 0)))
    return RecordedCall(began, replace(whole, texts=texts), "observed", messages)


def _place_among_texts(name: str) -> int:
    return 2 if name.startswith("attribute") else int(name == "span")


def _turn(run: Run, started: Record) -> RecordedCall:
    member = started.member
    finished = _ending(run, started, entry_types.TURN)
    so_far = Q(member=member, type__in=_CONVERSATION, seq__lte=started.seq)
    transcript = Transcript()
    transcript.posts = shown(run.id, posts_of(run.id).filter(seq__lt=started.seq))
    for record in records(run.id, Q(type=entry_types.OPENED) | so_far):
        transcript.apply(record)
    messages = transcript.conversations[member].messages(transcript.calls[started.seq])
    kinds = {each["name"]: each["kind"] for each in run.spec_data["members"]}
    return RecordedCall(
        started, finished, kinds[member], messages, _effects(run, finished) if finished else []
    )


def _check(run: Run, started: Record) -> RecordedCall:
    finished = _ending(run, started, entry_types.CHECK)
    if (prompt := started.data.get("prompt")) is None:
        return RecordedCall(started, finished, "check", [])
    posts = posts_numbered(run.id, from_spans(prompt["posts"]))
    files = finished.texts.get("files", "") if finished else ""
    return RecordedCall(started, finished, "judge", judge_messages(prompt, posts, files))


def _ending(run: Run, started: Record, type: str) -> Record | None:
    following = _next_seq(run, started, type)
    ends = records(run.id, Q(seq=following)) if following else ()
    return next((with_public_error(end) for end in ends if end.data.get("started") == started.seq), None)


def _effects(run: Run, finished: Record) -> list[Record]:
    until = _next_seq(run, finished, entry_types.TURN_STARTED)
    where = Q(member=finished.member, type__in=_EFFECTS) & (Q(seq__lt=until) if until else Q())
    later = records(run.id, where, after=finished.seq)
    return [
        each for each in later if each.type == entry_types.NOTICE or each.data.get("turn") == finished.seq
    ]


def _next_seq(run: Run, record: Record, type: str) -> int | None:
    later = Entry.objects.filter(board_id=run.id, member=record.member, type=type, seq__gt=record.seq)
    return later.order_by("seq").values_list("seq", flat=True).first()
