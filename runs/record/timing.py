"""How long a run would have taken with its servers to itself."""

from collections.abc import Sequence

from boards import entry_types
from boards.chain import Record


def ms_without_queuing(entries: Sequence[Record]) -> int | None:
    """Returns the run's length with each call taking only its own time, or None if no call queued.

    Calls that overlap count once: the clock goes on to the end of whichever would have finished last.
    """
    if not any("queued_ms" in entry.data or "paid_by" in entry.data for entry in entries):
        return None
    clock, previous_at = 0, None
    pending: dict[int, tuple[int, int]] = {}
    for entry in entries:
        if previous_at is None and entry.type != entry_types.STARTED:
            continue
        if previous_at is not None and not pending:
            clock += entry.at - previous_at
        previous_at = entry.at
        if entry.type in (entry_types.TURN_STARTED, entry_types.CHECK_STARTED):
            pending[entry.seq] = (clock, entry.at)
        elif entry.type in (entry_types.TURN, entry_types.CHECK) and entry.data.get("started") in pending:
            began, began_at = pending.pop(entry.data["started"])
            clock = max(clock, began + entry.data.get("ms", entry.at - began_at))
        elif entry.type == entry_types.CLOSED:
            break
    return clock
