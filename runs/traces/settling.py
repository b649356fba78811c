"""Moves one project's spans from their parcels into records, once each has waited as long as it should.

A pass is one transaction under the project's lock, so a span is in a parcel or in a record, and a repeat
finds it there. What is held in memory only saves reading it again: any process can take the next pass.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from itertools import batched
from math import inf

import orjson
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Length

from boards.writer import write
from runs.models import Run, Status
from runs.traces import waiting
from runs.traces.grouping import Arrival, Group, groups_of, strands_of
from runs.traces.models import Conversation, ConversationKey, Intake, Parcel, RecordedSpans
from runs.traces.observed import LiveRecorder, open_run
from runs.traces.reading.otlp import request_from_protobuf, spans_in
from runs.traces.reading.spans import Span
from runs.traces.reading.steps import read_step
from runs.traces.trees import Node, Tree, key_for

MOST_SPANS_A_PASS = 2000
"""On SQLite, every other writer waits for a pass to end."""
MOST_RUNS_A_PASS = 50
KEPT_TREES = 2000
KEPT_RECORDERS = 64
KEPT_CHARS = 64_000_000
RETRY_SECONDS = 60
_IDS_A_QUERY = 500


class Settler:
    def __init__(self, project_id: int) -> None:
        self.project_id = project_id
        self.decoded: dict[int, list[Span]] = {}
        """The spans of parcels that this process has received, so that they are decoded only once."""
        self.waiting_bytes = 0
        self.last_recorded = 0
        self._resting: dict[str, float] = {}
        """Traces that could not be recorded, with when to try again. They must not hold up the rest."""
        self._recorders: OrderedDict[str, LiveRecorder] = OrderedDict()
        self._forget_spans()

    def settle(self, now: float) -> float:
        """Records what is due at that time, and returns when to look again."""
        try:
            with transaction.atomic():
                return self._pass(now)
        except BaseException:
            self._forget_spans()
            self._recorders.clear()
            raise

    def _forget_spans(self) -> None:
        self._arrivals: list[Arrival] = []
        self._unpacked: set[int] = set()
        self._trees: OrderedDict[str, Tree] = OrderedDict()
        self._recorded: int | None = None
        """The project's count of spans, as this settler left it."""

    def _pass(self, now: float) -> float:
        moment = datetime.fromtimestamp(now, UTC)
        intake, _ = Intake.objects.select_for_update().get_or_create(
            project_id=self.project_id, defaults={"first_at": moment, "last_at": moment}
        )
        handed_over = list(self.decoded)
        stored = Parcel.objects.filter(project=self.project_id).order_by("pk")
        parcels = list(stored.values_list("pk", "received", Length("body")))
        received = {parcel: at for parcel, at, _ in parcels}
        if intake.recorded != self._recorded or not self._unpacked <= received.keys():
            self._forget_spans()  # Another process has taken a pass.
        for parcel in handed_over:
            if parcel not in received or parcel in self._unpacked:
                del self.decoded[parcel]
        new = {parcel: at for parcel, at in received.items() if parcel not in self._unpacked}
        self._unpack(new)
        has_more = len(self._unpacked) < len(received)

        self._resting = {trace: until for trace, until in self._resting.items() if until > now}
        # While parcels are still unopened, nothing can be known to have waited in silence.
        horizon = min([now, *(at for parcel, at in new.items() if parcel not in self._unpacked)])
        recorded, next_look = self._record_due(horizon)
        self._arrivals = [arrival for arrival in self._arrivals if not arrival.node.recorded]
        self._note(recorded)
        emptied = self._drop_empty_parcels()
        self.waiting_bytes = sum(size for parcel, _, size in parcels if parcel not in emptied)
        self._trim_memory()

        self._recorded, self.last_recorded = intake.recorded + len(recorded), len(recorded)
        if recorded or new:
            latest = max(intake.last_at, datetime.fromtimestamp(max(received.values()), UTC))
            counts = {"recorded": self._recorded, "waiting": len(self._arrivals)}
            Intake.objects.filter(pk=self.project_id).update(last_at=latest, **counts)
        return now if has_more else min([next_look, *self._resting.values()])

    def _unpack(self, received: dict[int, float]) -> None:
        """Lines up the new spans in these parcels, or in the first of them if they are many."""
        unpacked: list[tuple[int, Span]] = []
        for parcel in received:
            if len(unpacked) >= MOST_SPANS_A_PASS:
                break
            spans = self.decoded.pop(parcel, None)
            if spans is None:
                body = Parcel.objects.values_list("body", flat=True).get(pk=parcel)
                spans = spans_in(request_from_protobuf(bytes(body)))
            self._unpacked.add(parcel)
            unpacked += [(parcel, span) for span in spans]
        self._load_trees({span.trace for _, span in unpacked} - self._trees.keys())
        for parcel, span in unpacked:
            tree = self._trees[span.trace]
            self._trees.move_to_end(span.trace)
            if span.id not in tree.nodes:
                step = read_step(span)
                self._arrivals.append(Arrival(step, tree, tree.node_for(step), received[parcel], parcel))

    def _load_trees(self, traces: set[str]) -> None:
        for trace in traces:
            self._trees[trace] = Tree()
        for some in batched(traces, _IDS_A_QUERY):
            rows = RecordedSpans.objects.filter(project=self.project_id, trace__in=some).order_by("pk")
            for trace, nodes in rows.values_list("trace", "nodes"):
                for fields in orjson.loads(nodes):
                    self._trees[trace].put(Node(*fields))

    def _record_due(self, now: float) -> tuple[list[Arrival], float]:
        arrivals = [each for each in self._arrivals if each.step.span.trace not in self._resting]
        strands = strands_of(arrivals)
        groups = groups_of(strands, self._known({key for keys, _ in strands for key in keys}))
        met = _conversations().in_bulk([group.conversation for group in groups if group.conversation])
        recorded: list[Arrival] = []
        next_look, runs_written = inf, 0
        # Strays come last, as they may join a conversation that begins in this pass.
        for group in sorted(groups, key=lambda group: group.is_stray):
            if len(recorded) >= MOST_SPANS_A_PASS or runs_written >= MOST_RUNS_A_PASS:
                return recorded, now
            try:
                due, later = self._record_group(group, met.get(group.conversation), now)
            except DatabaseError:
                raise
            except Exception:
                traces = {arrival.step.span.trace for arrival in group.arrivals}
                self._resting |= dict.fromkeys(traces, now + RETRY_SECONDS)
                raise
            recorded += due
            next_look, runs_written = min(next_look, later), runs_written + bool(due)
        return recorded, next_look

    def _known(self, keys: set[str]) -> dict[str, int]:
        known: dict[str, int] = {}
        for some in batched(keys, _IDS_A_QUERY):
            rows = ConversationKey.objects.filter(project=self.project_id, key__in=some)
            known |= dict(rows.values_list("key", "conversation"))
        return known

    def _record_group(
        self, group: Group, conversation: Conversation | None, now: float
    ) -> tuple[list[Arrival], float]:
        sender = group.arrivals[0].step.span.sender
        process = key_for("process", sender.process)
        if group.is_stray and any(arrival.step.agent for arrival in group.arrivals):
            # AutoGen makes each agent in a trace of its own, just before the team begins.
            begun = _conversations().filter(project=self.project_id, process=process)
            conversation = begun.filter(run__status=Status.RUNNING).order_by("pk").last()
            group.conversation = conversation.pk if conversation else None

        due, next_look = waiting.ready(group, now, partial(self._was_said, conversation))
        if len(due) > MOST_SPANS_A_PASS:
            due, next_look = due[:MOST_SPANS_A_PASS], now
        if not due:
            return due, next_look

        name = ""
        if group.is_stray:
            # They share one run for each service, and a trace may yet get a run of its own.
            key, name = key_for("strays", sender.service), f"Other spans from {sender.service or 'a program'}"
            conversation, process = (
                _conversations().filter(project=self.project_id, keys__key=key).first(),
                "",
            )
            group.keys = set() if conversation else {key}
        conversation = conversation or Conversation.objects.create(
            project_id=self.project_id, process=process, run=open_run(self.project_id, due, None, name)
        )
        ConversationKey.objects.bulk_create(
            ConversationKey(project_id=self.project_id, key=key, conversation=conversation)
            for key in group.keys
        )
        while not self._write(conversation.run, due):
            conversation.run = open_run(self.project_id, due, conversation.run)
            conversation.save(update_fields=["run"])
        return due, next_look

    def _was_said(self, conversation: Conversation | None, text: str) -> bool:
        if conversation is None:
            return False
        live = self._recorder(conversation.run)
        live.catch_up(conversation.run.board.head_seq)
        return live.recorder.has_post(text)

    def _write(self, run: Run, arrivals: list[Arrival]) -> bool:
        """Returns False, and writes nothing, if the run has closed."""
        with write(run.id) as board:
            if board.state.closed:
                self._recorders.pop(run.id, None)
                return False
            self._recorder(run).record(run, board, arrivals)
            return True

    def _recorder(self, run: Run) -> LiveRecorder:
        recorder = self._recorders.pop(run.id, None) or LiveRecorder(run)
        self._recorders[run.id] = recorder
        return recorder

    def _note(self, recorded: Iterable[Arrival]) -> None:
        by_trace = defaultdict(list)
        for arrival in recorded:
            by_trace[arrival.step.span.trace].append(arrival.node.as_row())
        RecordedSpans.objects.bulk_create(
            RecordedSpans(project_id=self.project_id, trace=trace, nodes=orjson.dumps(nodes).decode())
            for trace, nodes in by_trace.items()
        )

    def _drop_empty_parcels(self) -> set[int]:
        emptied = self._unpacked - {arrival.parcel for arrival in self._arrivals}
        for some in batched(emptied, _IDS_A_QUERY):
            Parcel.objects.filter(pk__in=some).delete()
        self._unpacked -= emptied
        return emptied

    def _trim_memory(self) -> None:
        if len(self._trees) > KEPT_TREES:
            waited_for = {arrival.step.span.trace for arrival in self._arrivals}
            for trace in list(self._trees)[: -KEPT_TREES // 2]:
                if trace not in waited_for:
                    del self._trees[trace]
        kept_chars = sum(each.recorder.texts.kept_chars for each in self._recorders.values())
        while len(self._recorders) > KEPT_RECORDERS or (kept_chars > KEPT_CHARS and len(self._recorders) > 1):
            kept_chars -= self._recorders.popitem(last=False)[1].recorder.texts.kept_chars


def _conversations() -> QuerySet[Conversation]:
    return Conversation.objects.select_related("run__board")
