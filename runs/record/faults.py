"""The turns that a run lost, and whose fault each was."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from boards import entry_types
from boards.causes import cause_of, spoils
from boards.chain import Record
from boards.reading import records
from boards.text import listed
from runs.models import Run
from runs.spec.private_addresses import without_private_addresses

JUDGE = "judge"
"""The name under which a verifier's faults are listed."""
MOST_LINES = 5


@dataclass(frozen=True, slots=True)
class Fault:
    member: str
    round: int | None
    cause: str
    message: str
    seq: int
    of_verifier: bool = False

    @property
    def spoils(self) -> bool:
        return spoils(self.cause)

    def as_json(self) -> dict[str, Any]:
        return {"member": self.member, "round": self.round, "cause": self.cause, "message": self.message}


def faults_of(run: Run) -> list[Fault]:
    return faults_in(records(run.id, Q(type__in=(entry_types.TURN, entry_types.CHECK))))


def faults_in(entries: Iterable[Record]) -> list[Fault]:
    faults = []
    for entry in entries:
        if cause := cause_of(entry):
            of_verifier = entry.type == entry_types.CHECK
            member = JUDGE if of_verifier else entry.member
            message = without_private_addresses(entry.texts.get("output" if of_verifier else "error", ""))
            faults.append(Fault(member, entry.data.get("round"), cause, message, entry.seq, of_verifier))
    return faults


def spoiling_words(run: Run, unless_in: str = "") -> str:
    """Returns what the services said when they spoiled a run: each message once, after those it stopped."""
    stopped: dict[str, dict[str, None]] = {}
    for fault in faults_of(run):
        if fault.spoils and fault.message not in unless_in:
            stopped.setdefault(fault.message, {})[fault.member] = None
    lines = [f"{listed(list(members))}: {message}" for message, members in stopped.items()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"There are {len(lines) - MOST_LINES:,} more messages in the record."]
    return "\n".join(lines)
