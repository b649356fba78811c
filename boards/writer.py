"""The one way onto a board: lock it, apply the rules, stamp, hash, insert, and wake the listeners."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from django.db import transaction

from boards import entry_types, rows, state_cache
from boards.answers import expressions
from boards.chain import FORMAT, GENESIS, Record, Sealed, posted, seal
from boards.drafts import Draft, check_draft, no_room, shut_out
from boards.keys import check_release, check_take
from boards.ledger import Ledger, unix_ms
from boards.masking import WithheldDetail
from boards.models import Board
from boards.models.record import new_id
from boards.posts import RUNNER, Accepted, Outcome, Posted, Refusal, is_member, post_number
from boards.reading import read_cursor, read_limit
from boards.rules import Rules
from boards.spans import to_spans
from boards.state import BoardState
from boards.text import storable, storable_json
from boards.visibility import Delivery
from boards.wakeups import announce


class Superseded(Exception):
    """Another driver has taken the board over, so this one may write nothing more."""


class Writer(Ledger):
    marks: Mapping[str, Any] = {}
    """What a replay has each post say of itself for now: `reused`, or `rewritten_by`."""

    def post(self, author: str, fields: object, *, turn: int | None = None, cut_off: bool = False) -> Outcome:
        """`turn` is the seq of the recorded reply that the draft was read from."""
        draft = check_draft(self.state, author, fields)
        if isinstance(draft, Draft):
            return self._accept(author, draft, turn=turn, cut_off=cut_off)
        sent = fields if isinstance(fields, Mapping) else {}
        self._refuse(author, draft, sent.get("text"), turn)
        repeats_result = draft.code == "duplicate" and sent.get("kind") == "result"
        if repeats_result and self.state.round is not None and author not in self.state.spoken:
            held = {"member": author, "round": self.state.round, **draft.details}
            entry_types.HELD.write(self, cast(entry_types.Held, held))
        return draft

    def stand_in(self, author: str, draft: Draft, *, turn: int | None = None) -> Outcome:
        """For a replay, a post whose text its source withholds: the draft brings the vote that it had."""
        refusal = shut_out(self.state, author) or no_room(self.state, author)
        return refusal or self._accept(author, draft, turn=turn)

    def take(self, member: str, key: object, *, turn: int | None = None) -> Outcome:
        name = check_take(self.state, member, key)
        if isinstance(name, Refusal):
            return self._refuse(member, name, None, turn)
        entry_types.KEY.write(self, {"member": member, "key": name, "action": "take"})
        return self._accept(member, Draft("claim", name), turn=turn)

    def release(self, member: str, key: object, *, turn: int | None = None) -> Outcome:
        """Allowed past the member's cap: otherwise a key could be stuck for good."""
        name = check_release(self.state, member, key)
        if isinstance(name, Refusal):
            return self._refuse(member, name, None, turn)
        if self.state.post_count >= self.state.rules.caps.max_posts:
            return self.post(member, {"kind": "release", "text": name}, turn=turn)
        entry_types.KEY.write(self, {"member": member, "key": name, "action": "release"})
        return self._accept(member, Draft("release", name), turn=turn)

    def refuse(self, author: str, refusal: Refusal) -> Refusal:
        """Records a refusal under a rule of the run's, which the board does not know."""
        return self._refuse(author, refusal, None, None)

    def drop(self, member: str, reason: str) -> None:
        entry_types.MEMBER_DROPPED.write(self, {"member": member, "reason": reason})
        for key in self.state.keys_of(member):
            entry_types.KEY.write(self, {"member": member, "key": key, "action": "release", "forced": True})
            self.post(
                RUNNER,
                {
                    "kind": "release",
                    "text": f"{key} (forced: {self.state.seating.alias(member)} was dropped)",
                },
            )

    def deliver(self, reader: str, cursor: object = None, limit: object = None) -> Delivery:
        """Chooses the posts that `since` hands over, and records that they were."""
        after = read_cursor(cursor, self.state.post_count)
        delivery = self.state.visibility.since(reader, after, read_limit(limit))
        numbers, spans = delivery.numbers, self.state.handed.get(reader, ())
        # Reading again adds no fact, and must not let a reader grow the record without bound.
        if numbers and not any(first <= numbers[0] and numbers[-1] <= last for first, last in spans):
            handed = {"member": reader, "after": after, "cursor": delivery.cursor, "posts": to_spans(numbers)}
            if not self.state.closed:
                self._seal(entry_types.DELIVERY, handed, {})
        return delivery

    def declare(self, post: Posted, extra: str = "") -> Posted:
        """Stores a post as another tool's log gives it, under no cap. `extra` keeps its other fields."""
        parents = [f"p{number}" for number in post.cites]
        parent = f"p{post.re_number}" if post.re_number else None
        to, vote = storable_json([post.to, post.vote])
        draft = Draft(post.kind, storable(post.text), to, parent, tuple(parents), vote)
        draft.conflicting = bool(post.conflicting)
        data = self._post_data(storable(post.author), draft, round=post.round, declared=True)
        texts = {"text": draft.text, "extra": storable(extra)} if extra else {"text": draft.text}
        return posted(self._seal(entry_types.POST, data, texts, post.at))

    def close(self, end_reason: str, outcome: Mapping[str, Any] | None = None, error: str = "") -> Record:
        if self.state.closed:
            raise ValueError(f"Board {self.id} is already closed.")
        refusals = self.state.refusals + self.unrecorded_refusals
        data = {**(outcome or {}), "end_reason": end_reason, "refusals": refusals}
        return entry_types.CLOSED.write(
            self, cast(entry_types.Closed, data), {"error": error} if error else None
        )

    def withhold(
        self, seqs: Iterable[int], details: Iterable[WithheldDetail] = (), *, by: str, reason: str
    ) -> Record:
        """Hides the named texts of the entries `seqs`, and each of `details`, from all readers for good."""
        places = sorted(details, key=lambda detail: detail[:2])
        data: entry_types.Withheld = {"seqs": sorted(seqs), "details": places or None, "by": by}
        return entry_types.WITHHELD.write(self, data, {"reason": reason})

    def _accept(self, author: str, draft: Draft, **marks: Any) -> Accepted:
        data = self._post_data(author, draft, round=self.state.round, **self.marks, **marks)
        post = posted(self._seal(entry_types.POST, data, {"text": draft.text}))
        if post.vote != draft.vote:
            seqs = [*filter(None, [post.turn]), post.seq]
            self.withhold(seqs, by=RUNNER, reason="It repeats a vote that is withheld.")
            post = self.state.withheld.mask_post(post)
        return Accepted(post, self.state.head)

    def _post_data(self, author: str, draft: Draft, **marks: Any) -> dict[str, Any]:
        parent = post_number(draft.re) if draft.re else None
        optional = {
            "to": draft.to,
            "re": parent and {"number": parent, "member": self.state.visibility.authors[parent - 1]},
            "cites": [post_number(cited) for cited in draft.cites],
            "vote": draft.vote,
            "preferences": draft.preferences.as_json(),
            "conflicting": draft.conflicting,
            "completion": draft.completion,
            **marks,
        }
        given = {name: value for name, value in optional.items() if value}
        return {"number": self.state.post_count + 1, "member": author, "kind": draft.kind, **given}

    def _refuse(self, author: str, refusal: Refusal, text: object, turn: int | None) -> Refusal:
        caps = self.state.rules.caps
        if self.state.closed:
            return refusal
        if self.state.refusals >= caps.max_refusals:
            self.unrecorded_refusals += 1
            return refusal
        data = {**refusal.details, "member": author, "code": refusal.code, "turn": turn, "free": None}
        texts = {"error": refusal.error}
        if isinstance(text, str):
            data["chars"] = len(text)
            data["completion"] = (is_member(author) and text.strip() == self.state.rules.said) or None
            texts["draft"] = text[: caps.max_post_chars]
        entry_types.REFUSAL.write(self, cast(entry_types.Refusal, data), texts)
        return refusal


@contextmanager
def write(board_id: str, *, epoch: int | None = None) -> Iterator[Writer]:
    """Everything done with the writer is committed together, or not at all. Do not nest it on one board."""
    with transaction.atomic():
        lock = rows.lock(board_id)
        if epoch is not None and epoch != lock.epoch:
            raise Superseded
        writer = Writer(board_id, state_cache.check_out(board_id, lock.head), lock.unrecorded_refusals)
        yield writer
        _finish(writer, changed=writer.state.head != lock.head)


@contextmanager
def write_new(rules: Rules) -> Iterator[Writer]:
    board_id = new_id()
    data = {"format": FORMAT, "board": board_id, "unix_ms": unix_ms(), "rules": rules.as_json()}
    opened = seal(GENESIS, entry_types.OPENED, 0, storable_json(data), {})
    with _starting_with(opened, opened.open()) as writer:
        yield writer


def restore(opened: Sealed) -> None:
    """Begins to store an exported chain unchanged. Verify all of it first, and `add` the other entries."""
    with _starting_with(opened, opened.open()):
        pass


@contextmanager
def _starting_with(sealed: Sealed, opened: Record) -> Iterator[Writer]:
    with transaction.atomic():
        board = Board.objects.create(id=opened.data["board"])
        writer = Writer(board.id, BoardState(opened))
        writer.add(sealed, opened)
        yield writer
        _finish(writer, changed=True)


def _finish(writer: Writer, *, changed: bool) -> None:
    writer.flush()
    # Handed back while the lock is still held, so that the next writer finds it.
    state_cache.check_in(writer.id, writer.state)
    if writer.state.rules.vote.type == "math" and not writer.state.closed:
        expressions.start_early()
    if changed:
        transaction.on_commit(partial(announce, writer.id), robust=True)
