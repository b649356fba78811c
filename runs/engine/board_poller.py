"""Notices what others have written to the boards of waiting runs, with one query for all of them."""

import time
from collections.abc import Iterable

from boards.models import Board
from runs.engine.work import Work

SECONDS_FOR_EACH_BOARD = 0.001
"""With more boards it looks less often, so that looking takes the same small part of the time."""


class BoardPoller:
    def __init__(self) -> None:
        self._look_at = 0.0

    def changed(self, waiting: Iterable[Work]) -> list[Work]:
        """Returns the work whose board has a new entry or a new driver."""
        if time.monotonic() < self._look_at:
            return []
        seen = {board: work for work in waiting if (board := work.board_as_seen())}
        self._look_at = time.monotonic() + len(seen) * SECONDS_FOR_EACH_BOARD
        if not seen:
            return []
        boards = Board.objects.filter(pk__in=[board_id for board_id, _, _ in seen])
        current = set(boards.values_list("pk", "head_seq", "epoch"))
        return [work for board, work in seen.items() if board not in current]
