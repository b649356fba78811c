"""The turns of a replay: each round follows the source's, step by step, and calls members where it has to.

Where it stands is a fold over the replay's own record, so another worker can go on.
"""

import sys
from collections import Counter, deque
from typing import Any

from boards import entry_types
from boards.causes import cause_of
from boards.chain import Record
from boards.masking import without_texts
from boards.posts import is_member
from boards.writer import Writer
from runs.engine.bounds import bounds_reached
from runs.engine.driver import Driver
from runs.engine.lifecycle import close_on
from runs.engine.turn_source import TurnSource, marking
from runs.meeting.comparison import Place
from runs.models import Run
from runs.record.transcript import Call
from runs.replay.copying import Copier
from runs.replay.models import replay_of
from runs.replay.planning import spec_in
from runs.replay.reuse import Reuse
from runs.replay.source import Source, place_of
from runs.replay.trust import untrusted_in
from runs.replay.withheld import withhold_as_source_does
from runs.spec.members import MemberSpec

type Step = Record | str
"""An entry of the source, or a member's name for whatever is left of its turn."""


def source_of(run: Run) -> type[TurnSource] | None:
    return RecordedTurns if replay_of(run) else None


class RecordedTurns(TurnSource):
    is_live = False

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver)
        self.run, self.transcript = driver.run, driver.transcript
        self.hidden: set[int] = set()
        self.terms = self.run.replay.terms
        self.numbers: dict[Place, int] = {}
        self.posts_in_turn: Counter[tuple[int, str]] = Counter()
        self.uncommitted: dict[str, Record] = {}
        """New replies that are on record, and wait for their place in the source's order."""
        self.carried: set[int] = set()
        self.with_texts: list[Record] = []
        self._read_source()

    def _read_source(self) -> None:
        self.source = Source(self.run.replay.source_id)
        self.reuse = Reuse(self.source, self.terms, self.transcript)
        self.copier = Copier(self.source, self.terms, self.numbers)
        self.round, self.checked = 0, 0
        self.steps: deque[Step] = deque()
        self.unfinished: set[str] = set()
        """The members whose names are among the steps."""

    def apply(self, record: Record) -> None:
        data = record.data
        if record.texts:
            self.with_texts.append(record)
        match record.type:
            case entry_types.POST:
                turn = (data.get("round", 0), record.member)
                self.numbers[Place(*turn, self.posts_in_turn[turn])] = data["number"]
                self.posts_in_turn[turn] += 1
            case entry_types.TURN if not (data.get("failed") or "reused" in data):
                self.uncommitted[record.member] = record
            case entry_types.EDITED if data["action"] == "drop" and "reused" not in data:
                # The source's later posts of that turn keep their places.
                self.posts_in_turn[data["round"], record.member] += 1
            case entry_types.ROUND_STARTED:
                self._enter(data["round"])
            case entry_types.COMMITTED:
                del self.uncommitted[record.member]
            case entry_types.CARRIED_OVER:
                self.carried.add(data["reused"])
            case entry_types.WITHHELD:
                self.hidden.update(data["seqs"])

    def as_shown(self, record: Record) -> Record:
        return without_texts(record) if record.seq in self.hidden else record

    def needs_call(self, call: Call) -> bool:
        return not (self.terms.exact or self.reuse.recorded(call))

    def why_not_callable(self, member: MemberSpec) -> str | None:
        """Planning lets through any seat that it expects never to call. This holds it to that."""
        problems = [] if self.run.trusted else untrusted_in(self.run.spec, member)
        return str(problems[0]) if problems else None

    def owes(self, member: str | None = None) -> bool:
        return bool(self.steps) if member is None else member in self.unfinished

    def play(self, board: Writer) -> None:
        if self.source.secrets.out_of_date:
            self._read_source()
            self._enter(board.state.round or 0)
        self.finish_step(board)
        while self.steps and not self._out_of_bounds(board) and self._take_a_step(board):
            pass

    def closes_round(self, board: Writer) -> bool:
        if not (self.terms.exact and self.source.cut_short_in(self.round)):
            return False
        closed = self.source.closed
        reason, error = closed.data["end_reason"], closed.texts.get("error", "")
        close_on(board, self.run, reason, error=error, cap=closed.data.get("cap"), reused=closed.seq)
        return True

    def copied_draft(self, board: Writer, drafted: Record) -> dict[str, Any] | None:
        old = self.source.posts.get(drafted.data.get("reused", 0))
        return self.copier.fields(board, old) if old else None

    def post_copy(self, board: Writer, drafted: Record, turn: int) -> bool:
        if old := self.source.posts.get(drafted.data.get("reused", 0)):
            self.copier.post(board, old, turn)
        return old is not None

    def _enter(self, round: int) -> None:
        self.round = round
        if self.terms.earlier:
            self._reseat()
        seats = self.driver.turns.seats
        recorded = self.source.steps.get(round, {}).values()
        last = {
            record.member: record.seq
            for record in recorded
            if record.type in (entry_types.TURN, entry_types.POST, entry_types.HELD)
        }
        self.steps = deque()
        for record in recorded:
            ends_a_turn = record.member in seats and last.get(record.member) == record.seq
            self.steps += [record, record.member] if ends_a_turn else [record]
        self.steps += [name for name in seats if name not in last]
        self.unfinished = set(seats)

    def _reseat(self) -> None:
        seats = {member.name: member for member in spec_in(self.round, self.run.spec, self.terms).members}
        if seats != self.driver.turns.seats:
            # Afresh, as it caches each member and its prompt.
            self.driver.turns = self.driver.make_turns()
            self.driver.turns.seats = seats

    def _out_of_bounds(self, board: Writer) -> bool:
        """The budget is left out, since what is committed here has been paid for already."""
        if self.terms.keeps(self.round):
            return False
        return any(reason != "budget" for reason in bounds_reached(self.driver.until, board.state, board.now))

    def _take_a_step(self, board: Writer) -> bool:
        """Takes the next step that can be taken. Returns whether there was one."""
        step = self.steps[0]
        if self._waits_for_the_floor(board, step):
            # Those who speak before it were silent in the source, or spoke later there.
            speakers = board.state.floor or ()
            step = next((each for each in self.steps if _member_of(each) in speakers), step)
        if not self._take(board, step):
            return False
        self.steps.remove(step)
        if isinstance(step, str):
            self.unfinished.discard(step)
        return True

    def _waits_for_the_floor(self, board: Writer, step: Step) -> bool:
        name, floor = _member_of(step), board.state.floor
        return floor is not None and name not in floor and self._waits_for_its_turn(board, step)

    def _waits_for_its_turn(self, board: Writer, step: Step) -> bool:
        """An external member may read at any time, and not only in its turn."""
        name = _member_of(step)
        is_reading = isinstance(step, Record) and "posts" in step.data
        if is_reading and name in self.driver.turns.seats and self.driver.turns.seats[name].declared.external:
            return False
        return self.driver.has_yet_to_begin(board, name)

    def _take(self, board: Writer, step: Step) -> bool:
        """Returns whether the step is done."""
        name = _member_of(step)
        if self._waits_for_its_turn(board, step):
            return False
        if isinstance(step, str):
            return self._commit(board, name, sys.maxsize)
        if step.type == entry_types.TURN and "started" in step.data:
            return self._commit(board, name, step.data["attempt"])
        if step.seq not in self.carried and self._comes_from_record(name, step):
            self._carry_over(board, step)
        return True

    def _commit(self, board: Writer, name: str, last_attempt: int) -> bool:
        """Takes a member's turn as far as that attempt. False while it is being called."""
        conversation = self.transcript.conversations[name]
        while name in self.uncommitted or conversation.pending:
            call = conversation.pending or conversation.calls[-1]
            if call.started.data["attempt"] > last_attempt:
                break
            if name in self.uncommitted:
                turn = self.uncommitted[name]
                entry_types.COMMITTED.write(board, {"member": name, "turn": turn.seq})
                self._go_on(board, call, self.driver.turns.act(board, turn, call.as_reply()))
            elif name not in self.driver.jobs and (old := self.reuse.recorded(call)):
                self._go_on(board, call, self._reuse(board, call, old))
            else:
                return self.terms.exact
        return True

    def _go_on(self, board: Writer, call: Call, called_again: bool) -> None:
        if called_again:
            self.driver.turns.begin(board, call.started.member, attempt=call.started.data["attempt"] + 1)

    def _reuse(self, board: Writer, call: Call, old: Call) -> bool:
        """Records the source's reply, at no cost in tokens. Returns whether the member is called again."""
        assert old.finished is not None
        name, round, attempt = place_of(call)
        place: entry_types.Turn = {**call.place, "ms": 0, "reused": old.finished.seq}
        if old.finished.data.get("failed"):
            lost: entry_types.Turn = {**place, "cause": cause_of(old.finished)}
            self.driver.turns.fail(board, name, old.finished.texts["error"], lost)
            return False
        reply = old.as_reply().unpaid()
        turn = self.driver.turns.record(board, name, reply, place)
        effects = self.source.effects[old.finished.seq]
        was_edited = any(effect.type == entry_types.EDITED for effect in effects)
        if not (self.reuse.is_kept(old) or old.finished.withheld or was_edited):
            # The same reply can have another effect now, as when another member has taken a key first.
            with marking(board, reused=True):
                return self.driver.turns.act(board, turn, reply)
        for effect in effects:
            (self._copy_post if effect.type == entry_types.POST else self.copier.evidence)(
                board, effect, turn.seq
            )
        return (name, round, attempt + 1) in self.source.calls

    def _copy_post(self, board: Writer, old: Record, turn: int) -> None:
        if board.state.rules.lockstep:
            entry_types.DRAFTED.write(board, {"member": old.member, "turn": turn, "reused": old.seq})
        else:
            self.copier.post(board, old, turn)

    def _comes_from_record(self, name: str, step: Record) -> bool:
        """People and external members always do, and what a command posted by itself goes with its reply."""
        if not is_member(name) or self.driver.turns.seats[name].declared.external:
            return True
        conversation = self.transcript.conversations[name]
        call = conversation.pending or next(reversed(conversation.calls), None)
        return step.type in (entry_types.POST, entry_types.HELD) and bool(call and self.reuse.recorded(call))

    def _carry_over(self, board: Writer, old: Record) -> None:
        name, is_reading = old.member, "posts" in old.data
        what = "reading" if is_reading else "turn" if is_member(name) else "intervention"
        link: entry_types.CarriedOver = {"member": name, "round": self.round, "reused": old.seq, "what": what}
        entry_types.CARRIED_OVER.write(
            board,
            {**link, "posts": self.copier.read(old) if is_reading else None},
        )
        if old.type == entry_types.POST:
            self.copier.post(board, old)
        elif old.type == entry_types.HELD:
            self.copier.evidence(board, old)
        elif old.type == entry_types.TURN:
            self.driver.turns.fail(
                board,
                name,
                old.texts["error"],
                {"round": self.round, "reused": old.seq, "cause": cause_of(old)},
            )

    def finish_step(self, board: Writer) -> None:
        """Withholds what the source does in the transaction that wrote it, so that nobody sees it."""
        unchecked, self.checked = self.with_texts[self.checked :], len(self.with_texts)
        if seqs := {seq for record in unchecked for seq in self.source.secrets.seqs_in(record)} - self.hidden:
            withhold_as_source_does(board, seqs)


def _member_of(step: Step) -> str:
    return step if isinstance(step, str) else step.member
