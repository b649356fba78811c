"""Verifies a stored run: its chain, its posts, and its line in the archive."""

from collections.abc import Iterator
from typing import Any

from boards.chain import BrokenChain, Record
from boards.state import BoardState
from boards.verification import Verdict, stored_records, verdict_on
from runs.models import Run
from runs.record import summary
from runs.record.frozen_spec import SPEC_SEQ, spec_of
from runs.record.origins import extractor_of, rescored_turns
from runs.record.scoring import normalised_gold, outcome


def verify_run(run: Run, saved_head: str | None = None) -> Verdict:
    return verdict_on(_records(run), saved_head)


def _records(run: Run) -> Iterator[Record]:
    # Read before the chain, so that the chain holds all that this row knows of.
    row = Run.objects.values().get(pk=run.pk)
    landmarks: dict[str, Record] = {}
    joined: list[str] = []

    def check_row(state: BoardState) -> None:
        if "spec" not in landmarks:
            raise BrokenChain(SPEC_SEQ, "should be the run's spec")
        described = summary.description(spec_of(landmarks["spec"]))
        members = described.pop("members") + joined
        _compare(row, described, landmarks["spec"])
        closed = landmarks.get("closed")
        if closed is None:
            if row["status"] == "closed":
                raise BrokenChain(state.head.seq + 1, "is missing: the run is closed, but its chain is not")
            return
        # It may have closed while the chain was being read.
        final = row if row["status"] == "closed" else Run.objects.values().get(pk=run.pk)
        expected = summary.closed_row(state, closed) | {"members": members}
        if (turns := rescored_turns(run)) is not None:
            expected |= outcome(turns, normalised_gold(run.spec_data, extractor_of(run)))
        _compare(final, expected, closed)

    for record in stored_records(run.id, check_row):
        if record.type in ("spec", "closed"):
            landmarks.setdefault(record.type, record)
        elif record.type == "member_joined":
            joined.append(record.member)
        yield record


def _compare(row: Any, expected: dict[str, Any], source: Record) -> None:
    for name, value in expected.items():
        if row[name] != value:
            raise BrokenChain(source.seq, f"differs from the archive's {name} for this run")
