"""Verifies a stored run: its chain, its posts, and its line in the archive."""

from collections.abc import Iterator
from typing import Any

from boards import entry_types
from boards.chain import BrokenChain, Record
from boards.state import BoardState
from boards.verification import Verdict, stored_records, verdict_on
from runs.models import Run
from runs.record import summary
from runs.record.frozen_spec import SPEC_SEQ, spec_of
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import rescored_outcome


def verify_run(run: Run, saved_head: str | None = None) -> Verdict:
    return verdict_on(_records(run), saved_head)


def _records(run: Run) -> Iterator[Record]:
    # Read before the chain, so that the chain holds all that this row knows of.
    row = Run.objects.values().get(pk=run.pk)
    landmarks: dict[str, Record] = {}
    joined: list[str] = []

    def check_row(state: BoardState) -> None:
        if entry_types.SPEC not in landmarks:
            raise BrokenChain(SPEC_SEQ, "should be the run's spec")
        described = summary.description(spec_of(state.withheld.mask_details(landmarks[entry_types.SPEC])))
        members = described.pop("members") + joined
        # The run may have closed, or had something withheld, while the chain was being read.
        latest = Run.objects.values().get(pk=run.pk)
        _compare([row, latest], described, landmarks[entry_types.SPEC])
        closed = landmarks.get(entry_types.CLOSED)
        if closed is None:
            if row["status"] == "closed":
                raise BrokenChain(state.head.seq + 1, "is missing: the run is closed, but its chain is not")
            return
        expected = summary.closed_row(state, state.withheld.mask_details(closed)) | {"members": members}
        current = Run(**latest)
        if (turns := rescored_turns(current)) is not None:
            expected |= rescored_outcome(turns, current.spec_data, extractor_of(current))
        _compare([row, latest], expected, closed)

    for record in stored_records(run.id, check_row):
        if record.type in (entry_types.SPEC, entry_types.CLOSED):
            landmarks.setdefault(record.type, record)
        elif record.type == entry_types.MEMBER_JOINED:
            joined.append(record.member)
        yield record


def _compare(rows: list[Any], expected: dict[str, Any], source: Record) -> None:
    for name, value in expected.items():
        if all(row[name] != value for row in rows):
            raise BrokenChain(source.seq, f"differs from the archive's {name} for this run")
