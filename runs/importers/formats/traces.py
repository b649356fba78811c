"""Spans in a file, read as the receiver reads those that are sent to it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from runs.formats.files import BadFile
from runs.importers.transcript import Entry, Item, LoggedRun, Message, Notes, Source
from runs.traces.describing import began_ms_of, goal_of, name_of
from runs.traces.entry_types import CONTENT_OFF
from runs.traces.grouping import Arrival, Group, groups_of, strands_of
from runs.traces.reading.files import BadSpan, holds_spans, spans_of
from runs.traces.reading.steps import read_step
from runs.traces.recorder import Recorder
from runs.traces.trees import Tree

recognises = holds_spans


class _Items:
    """Takes a recorder's entries. Each becomes exactly one entry of the run, so its references hold."""

    id = "file"

    def __init__(self) -> None:
        self.items: list[Item] = []

    @property
    def seq(self) -> int:
        return len(self.items)

    def post(self, author: str, text: str, at: int) -> None:
        self.items.append(Message(author, text, ms=self._not_before_the_last(at)))

    def append(self, type: str, data: dict[str, Any], texts: dict[str, str], at: int) -> None:
        self.items.append(Entry(type, data, texts, self._not_before_the_last(at)))

    def _not_before_the_last(self, at: int) -> int:
        return max(at, self.items[-1].ms or 0) if self.items else at


def read(source: Source) -> Iterator[LoggedRun]:
    groups = groups_of(strands_of(_arrivals(source)), {})
    conversations = [group for group in groups if not group.is_stray]
    if not conversations:
        raise BadFile("the file holds spans, but none is of a model, an agent or a tool")
    if strays := [arrival for group in groups if group.is_stray for arrival in group.arrivals]:
        source.notes.add("spans of no conversation are kept as evidence", "in the first run")
        conversations[0].arrivals += strays
    transcripts = [_transcript(group, source.notes, number) for number, group in enumerate(conversations, 1)]
    yield from transcripts


def _arrivals(source: Source) -> list[Arrival]:
    trees: dict[str, Tree] = defaultdict(Tree)
    arrivals = []
    for line, document in source.documents:
        try:
            for span in spans_of(document):
                tree = trees[span.trace]
                if span.id in tree.nodes:
                    source.notes.add("a span is in the file twice, and is kept once", f"span {span.id[:32]}")
                    continue
                step = read_step(span)
                arrivals.append(Arrival(step, tree, tree.node_for(step)))
        except BadSpan as error:
            raise BadFile(f"line {line}: {error}") from None
    return arrivals


def _transcript(group: Group, notes: Notes, number: int) -> LoggedRun:
    steps = [arrival.step for arrival in group.arrivals]
    recorder = Recorder(began_ms_of(steps))
    recorder.sink = sink = _Items()
    for arrival in group.arrivals:
        recorder.record(arrival)
    for item in sink.items:
        if isinstance(item, Entry) and item.type == CONTENT_OFF:
            advice = f"model calls came without their messages; record again with {item.data['setting']}"
            notes.add(advice, f"run {number}")
    return LoggedRun(iter(sink.items), name=name_of(steps), goal=goal_of(steps))
