"""Keeps recent boards' states in memory, so that a write folds only what other processes added."""

from collections import OrderedDict
from threading import Lock

from boards.chain import BrokenChain
from boards.masking import StandIns
from boards.posts import Head
from boards.reading import sealed_entries, withheld_in
from boards.state import BoardState

MAX_BOARDS = 256

_states: OrderedDict[str, BoardState] = OrderedDict()
_guard = Lock()
_most_boards = 0


def check_out(board_id: str, head: Head) -> BoardState:
    """Takes the state out of the cache. Call it under the board's lock."""
    with _guard:
        state = _states.pop(board_id, None)
    if state is not None and (state.head == head or _catch_up(board_id, state)) and _knows_stand_ins(state):
        return state
    return _fold(board_id)


def check_in(board_id: str, state: BoardState) -> None:
    with _guard:
        _states[board_id] = state
        if len(_states) > max(MAX_BOARDS, _most_boards):
            _states.popitem(last=False)


def make_room_for(open_boards: int) -> None:
    """A process that writes to more boards in turn than the cache holds would fold each one every time."""
    global _most_boards
    _most_boards = max(_most_boards, 2 * open_boards)


def _catch_up(board_id: str, state: BoardState) -> bool:
    entries = sealed_entries(board_id, after=state.head.seq - 1)
    known = next(entries, None)
    # The cached head is not in the chain if the transaction that wrote it was rolled back.
    if known is None or known[1].hash != state.head.hash:
        return False
    for _, sealed in entries:
        state.apply(sealed.open())
    return True


def _knows_stand_ins(state: BoardState) -> bool:
    """False once a detail has been withheld since the state was folded."""
    return state.stand_ins.detail_count == state.withheld.detail_count


def _fold(board_id: str) -> BoardState:
    """A withheld vote or key goes by its stand-in here too, so that members and readers count alike."""
    state, withheld = None, withheld_in(board_id)
    stand_ins = StandIns(withheld.detail_count)
    for seq, sealed in sealed_entries(board_id):
        record = sealed.open()
        if seq in withheld.details:
            stand_ins.learn(record, withheld.details[seq])
            record = withheld.mask_details(record)
        state = state or BoardState(record)
        state.apply(record)
    if state is None:
        raise BrokenChain(1, "is missing")
    state.stand_ins = stand_ins
    return state
