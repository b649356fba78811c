"""Observed runs: how one opens, takes its entries, and closes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from boards import entry_types
from boards.chain import Record
from boards.posts import Posted
from boards.reading import posts_of, unmasked_records, votes_cast, withheld_in
from boards.rules import Rules
from boards.text import storable_json
from boards.writer import Writer, write_new
from runs.engine.lifecycle import close_on, save_progress
from runs.engine.steps import Steps
from runs.models import Run
from runs.record import extractors, summary
from runs.record.scoring import first_extractor, outcome
from runs.spec.modes import OBSERVED
from runs.traces.describing import began_ms_of, goal_of, name_of
from runs.traces.grouping import Arrival
from runs.traces.hidden import Hidden
from runs.traces.recorder import Recorder

ENDED_TRACE_IDLE = timedelta(minutes=1)
"""A run that is one trace closes this long after its last span, once its root has come."""
IDLE = timedelta(minutes=10)
# No member ever reads an observed board, so it needs no index of who may be handed what.
_RULES = Rules(peers=False)


class ObservedSteps(Steps):
    def when_due(self, run: Run, board: Writer) -> None:
        # A span may have moved the time since the run was found due.
        is_due = Run.objects.filter(pk=run.pk, due_at__lte=timezone.now()).exists()
        if is_due and not board.state.closed:
            close_on(board, run, "idle")

    def close_without_spec(self, run: Run, board: Writer, ending: dict[str, Any]) -> Record:
        """It is dated by its last span, so that the wait for more is no part of how long it took."""
        board.flush()
        turns = votes_cast(run.id, posts_of(run.id).filter(kind="result"))
        return board.append(
            entry_types.CLOSED, {**outcome(turns, None), **ending, "refusals": 0}, at=board.state.at
        )


def open_run(project_id: int, arrivals: Sequence[Arrival], earlier: Run | None, name: str = "") -> Run:
    """`earlier` is the closed run that held the conversation until now."""
    steps = [arrival.step for arrival in arrivals]
    began_ms = began_ms_of(steps)
    source = {"format": "traces", "extractor": extractors.DEFAULT, "began_ms": began_ms}
    spec: dict[str, Any] = {"mode": OBSERVED.name, "members": [], "source": source}
    if earlier:
        source["continues"] = {"board": earlier.id}
        spec |= {"name": f"{earlier.name.removesuffix(' (continued)')} (continued)", "goal": ""}
    else:
        spec |= {"name": name or name_of(steps), "goal": goal_of(steps)}
    spec = storable_json(spec)
    with write_new(_RULES) as board:
        entry_types.SPEC.write(board, {"spec": spec}, at=0)
        entry_types.STARTED.write(board, {}, at=0)
        described = summary.description(spec) | summary.progress(board.state)
        return Run.objects.create(board_id=board.id, project_id=project_id, **described)


class LiveRecorder:
    """A recorder on a run's board, which stays in step with what other processes write there."""

    def __init__(self, run: Run) -> None:
        self.id = run.id
        self.recorder = Recorder(run.spec_data["source"]["began_ms"])
        self.recorder.sink = self
        self._extractor = extractors.EXTRACTORS[first_extractor(run.spec_data) or extractors.DEFAULT]
        self._read_to = 0
        self._withholdings: list[tuple[str, str]] = []
        self._boards = [run.id]
        """Its own, and those of the runs that it continues."""
        while continued := run.spec_data["source"].get("continues"):
            run = Run.objects.get(pk=continued["board"])
            self._boards.append(run.id)

    def record(self, run: Run, board: Writer, arrivals: Sequence[Arrival]) -> None:
        self._board, self._members = board, list(run.members)
        self.catch_up(board.state.head.seq)
        self._hide_what_is_withheld()
        for arrival in arrivals:
            self.recorder.record(arrival)
        self._read_to = self.seq
        has_ended = all(each.tree.has_root and not each.tree.conversation for each in arrivals)
        has_ended = has_ended and not any(each.step.thread for each in arrivals)
        due_at = timezone.now() + (ENDED_TRACE_IDLE if has_ended else IDLE)
        save_progress(run, board, members=self._members, due_at=due_at)

    def catch_up(self, head_seq: int) -> None:
        if head_seq > self._read_to:
            for record in unmasked_records(self.id, Q(seq__lte=head_seq), after=self._read_to):
                self.recorder.catch_up(record)
            self._read_to = head_seq

    @property
    def seq(self) -> int:
        return self._board.state.head.seq

    def post(self, author: str, text: str, at: int) -> None:
        if author not in self._board.state.members:
            entry_types.MEMBER_JOINED.write(self._board, {"member": author}, at=at)
            self._members.append(author)
        found = self._extractor.find(text)
        vote = found.vote if found else None
        self._board.declare(Posted(0, author, "result" if vote else "tell", text, at, vote=vote or None))

    def append(self, type: str, data: dict[str, Any], texts: dict[str, str], at: int) -> None:
        self._board.append(type, data, texts, at=at)

    def _hide_what_is_withheld(self) -> None:
        withheld = {self.id: self._board.state.withheld}
        withheld |= {board_id: withheld_in(board_id) for board_id in self._boards[1:]}
        withholdings = [(board_id, each.as_text()) for board_id, each in withheld.items() if each]
        if withholdings == self._withholdings:
            return
        hidden = Hidden()
        for board_id, each in withheld.items():
            for stored in unmasked_records(board_id, Q(seq__in=each.entries)):
                hidden.add(stored, texts=stored.seq in each.seqs, details=each.details.get(stored.seq, ()))
        self.recorder.texts.hidden, self._withholdings = hidden, withholdings
