"""Drives a replay: each round follows the source's, step by step, and calls members where it has to.

Where it stands is a fold over its own record, like any driver's state, so another worker can go on.
"""

import sys
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from boards.chain import Record
from boards.posts import is_member
from boards.state import BoardState
from boards.writer import Writer
from runs.engine.bounds import bounds_reached
from runs.engine.jobs import Job
from runs.engine.lifecycle import close_on
from runs.meeting.comparison import Place
from runs.models import Run
from runs.modes.meeting.driver import MeetingDriver, Waiting
from runs.modes.swarm.driver import SwarmDriver
from runs.record.transcript import Call
from runs.replay.copying import Copier, reusing
from runs.replay.planning import spec_in
from runs.replay.reuse import Reuse
from runs.replay.source import Source, masked, place_of
from runs.replay.turns import MeetingReplayTurns, ReplayTurns
from runs.replay.withheld import withhold_as_source_does

type Step = Record | str
"""An entry of the source, or a member's name for whatever is left of its turn."""


class SwarmReplay(SwarmDriver):
    turns: ReplayTurns
    turns_class: type[ReplayTurns] = ReplayTurns

    def __init__(self, run: Run, epoch: int, watcher: Callable[[Record], None] | None = None) -> None:
        self.hidden: set[int] = set()
        super().__init__(run, epoch, watcher and (lambda record: watcher(self._as_shown(record))))
        self.terms = run.replay.terms
        self.numbers: dict[Place, int] = {}
        self.posts_in_turn: Counter[tuple[int, str]] = Counter()
        self.uncommitted: dict[str, Record] = {}
        """New replies that are on record, and wait for their place in the source's order."""
        self.carried: set[int] = set()
        self.with_texts: list[Record] = []
        self._read_source()

    def make_turns(self) -> ReplayTurns:
        turns = self.turns_class(self.run, self.transcript, self.jobs)
        turns.needs_call = lambda call: not (self.terms.exact or self.reuse.recorded(call))
        return turns

    def _read_source(self) -> None:
        self.source = Source(self.run.replay.source_id)
        self.reuse = Reuse(self.source, self.terms, self.transcript)
        self.copier = Copier(self.source, self.numbers)
        self.round, self.checked = 0, 0
        self.steps: deque[Step] = deque()

    def apply(self, record: Record) -> None:
        super().apply(record)
        data = record.data
        if record.texts:
            self.with_texts.append(record)
        match record.type:
            case "post":
                turn = (data.get("round", 0), record.member)
                self.numbers[Place(*turn, self.posts_in_turn[turn])] = data["number"]
                self.posts_in_turn[turn] += 1
            case "turn" if not (data.get("failed") or "reused" in data):
                self.uncommitted[record.member] = record
            case "committed":
                del self.uncommitted[record.member]
            case "carried_over":
                self.carried.add(data["reused"])
            case "withheld":
                self.hidden.update(data["seqs"])

    def settle(self, board: Writer, key: object, job: Job) -> None:
        """On record at once, so that it is never paid for twice, though it is acted on only in its place."""
        self.turns.settle(board, str(key), job, act=False)
        self._withhold(board)

    def awaited(self, state: BoardState) -> list[str]:
        """Nobody is waited for by the clock, as external members come from the record."""
        return []

    def conclude(self, board: Writer) -> None:
        if self.source.secrets.out_of_date:
            self._read_source()
            self._withhold(board)
        self._enter(board.state.round or 0)
        while self.steps and not self._out_of_bounds(board) and self._take(board, self.steps[0]):
            self.steps.popleft()
        if not self.steps:
            super().conclude(board)
        self._withhold(board)

    def decide(self, board: Writer) -> None:
        if not (self.terms.exact and self.source.cut_short_in(self.round)):
            return super().decide(board)
        closed = self.source.closed
        reason, error = closed.data["end_reason"], closed.texts.get("error", "")
        return close_on(board, self.run, reason, error=error, cap=closed.data.get("cap"), reused=closed.seq)

    def advance(self, board: Writer) -> None:
        if not self.steps:
            board.append("round_started", {"round": self.round + 1})
            self._enter(self.round + 1)
            self.wake_at(board, board.now)
        for name in self.turns.seats:
            if self._has_yet_to_begin(board, name):
                self.turns.begin(board, name, self.closing_words(self.round))
                self.wake_at(board, board.now)

    def _enter(self, round: int) -> None:
        if round == self.round:
            return
        self.round = round
        if self.terms.earlier:
            self._reseat()
        recorded = self.source.steps.get(round, {}).values()
        last = {record.member: record.seq for record in recorded if record.type in ("turn", "post", "held")}
        self.steps = deque()
        for record in recorded:
            ends_a_turn = record.member in self.turns.seats and last.get(record.member) == record.seq
            self.steps += [record, record.member] if ends_a_turn else [record]
        self.steps += [name for name in self.turns.seats if name not in last]

    def _reseat(self) -> None:
        seats = {member.name: member for member in spec_in(self.round, self.spec, self.terms).members}
        if seats != self.turns.seats:
            # Afresh, as it caches each member and its prompt.
            self.turns = self.make_turns()
            self.turns.seats = seats

    def _has_yet_to_begin(self, board: Writer, name: str) -> bool:
        takes_turns = is_member(name) and not self.is_external(name) and name not in board.state.dropped
        return takes_turns and self.transcript.conversations[name].round < self.round

    def _out_of_bounds(self, board: Writer) -> bool:
        """The budget is left out, since what is committed here has been paid for already."""
        reached = () if self.terms.keeps(self.round) else bounds_reached(self.until, board.state, board.now)
        return any(reason != "budget" for reason in reached)

    def _take(self, board: Writer, step: Step) -> bool:
        """Whether the step is done."""
        name = step if isinstance(step, str) else step.member
        if self._has_yet_to_begin(board, name):
            return False
        if isinstance(step, str):
            return self._commit(board, name, sys.maxsize)
        if step.type == "turn" and "started" in step.data:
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
                board.append("committed", {"member": name, "turn": turn.seq})
                self._go_on(board, call, self.turns.act(board, turn, call.as_reply()))
            elif name not in self.jobs and (old := self.reuse.recorded(call)):
                self._go_on(board, call, self._reuse(board, call, old))
            else:
                return self.terms.exact
        return True

    def _go_on(self, board: Writer, call: Call, called_again: bool) -> None:
        if called_again:
            self.turns.begin(board, call.started.member, attempt=call.started.data["attempt"] + 1)

    def _reuse(self, board: Writer, call: Call, old: Call) -> bool:
        """Records the source's reply, at no cost in tokens. Returns whether the member is called again."""
        assert old.finished is not None
        name, round, attempt = place_of(call)
        place = {key: call.started.data[key] for key in ("round", "turn", "attempt")}
        place |= {"started": call.started.seq, "ms": 0, "reused": old.finished.seq}
        if old.finished.data.get("failed"):
            self.turns.fail(board, name, old.finished.texts["error"], place)
            return False
        reply = replace(old.as_reply(), input_tokens=0, output_tokens=0)
        turn = self.turns.record(board, name, reply, place)
        if not (self.terms.keeps(round) or old.finished.withheld):
            # The same reply can have another effect now, as when another member has taken a key first.
            with reusing(board):
                return self.turns.act(board, turn, reply)
        for effect in self.source.effects[old.finished.seq]:
            (self.copy_post if effect.type == "post" else self.copier.evidence)(board, effect, turn.seq)
        return (name, round, attempt + 1) in self.source.calls

    def copy_post(self, board: Writer, old: Record, turn: int) -> None:
        self.copier.post(board, old, turn)

    def _comes_from_record(self, name: str, step: Record) -> bool:
        """People and external members always do, and what a command posted by itself goes with its reply."""
        if not is_member(name) or self.is_external(name):
            return True
        conversation = self.transcript.conversations[name]
        call = conversation.pending or next(reversed(conversation.calls), None)
        return step.type in ("post", "held") and bool(call and self.reuse.recorded(call))

    def _carry_over(self, board: Writer, old: Record) -> None:
        name, is_reading = old.member, "posts" in old.data
        what = "reading" if is_reading else "turn" if is_member(name) else "intervention"
        link = {"member": name, "round": self.round, "reused": old.seq}
        board.append(
            "carried_over", {**link, "what": what, "posts": self.copier.read(old) if is_reading else None}
        )
        if old.type == "post":
            self.copier.post(board, old)
        elif old.type == "held":
            self.copier.evidence(board, old)
        elif old.type == "turn":
            self.turns.fail(board, name, old.texts["error"], dict(link))

    def _withhold(self, board: Writer) -> None:
        """In the transaction that wrote them, so that no reader ever sees such a text."""
        unchecked, self.checked = self.with_texts[self.checked :], len(self.with_texts)
        if seqs := {seq for record in unchecked for seq in self.source.secrets.seqs_in(record)} - self.hidden:
            withhold_as_source_does(board, seqs)

    def _as_shown(self, record: Record) -> Record:
        return masked(record) if record.seq in self.hidden else record


class MeetingReplay(SwarmReplay, MeetingDriver):
    turns_class = MeetingReplayTurns

    def copy_post(self, board: Writer, old: Record, turn: int) -> None:
        board.append("drafted", {"member": old.member, "turn": turn, "reused": old.seq})

    def fields_of(self, board: Writer, call: Call, entry: Record) -> dict[str, Any] | None:
        if "reused" in entry.data:
            return self.copier.fields(board, self.source.posts[entry.data["reused"]])
        return super().fields_of(board, call, entry)

    def post(self, board: Writer, draft: Waiting) -> None:
        if "reused" in draft.entry.data:
            return self.copier.post(board, self.source.posts[draft.entry.data["reused"]], draft.turn.seq)
        with reusing(board, "reused" in draft.turn.data):
            return super().post(board, draft)
