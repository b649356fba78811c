"""Where a driver's turns come from. Members are called for each, unless a feature has a record of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from boards.chain import Record
from boards.writer import Writer
from runs.models import Run
from runs.record.transcript import Call
from runs.spec.members import MemberSpec
from runs.system.hooks import hooked

if TYPE_CHECKING:
    from runs.engine.driver import Driver


class TurnSource:
    """The source of an ordinary run: every turn is a call, and its reply is acted on as it comes.

    A replay overrides these. Like a driver, a source keeps only state that it folds from the record.
    """

    is_live = True
    """Whether replies take effect as they arrive, and external members speak for themselves."""

    def __init__(self, driver: "Driver") -> None:
        self.driver = driver

    def apply(self, record: Record) -> None:
        """Is shown every entry once, in order."""

    def as_shown(self, record: Record) -> Record:
        """Returns the entry as somebody who watches the run may see it."""
        return record

    def needs_call(self, call: Call) -> bool:
        return True

    def why_not_callable(self, member: MemberSpec) -> str | None:
        return None

    def play(self, board: Writer) -> None:
        """Takes whatever steps of this round it can take without waiting for a member."""

    def owes(self, member: str | None = None) -> bool:
        """Whether it has steps left in this round, for that member or for anybody."""
        return False

    def closes_round(self, board: Writer) -> bool:
        """Closes the run, if it knows that the run ended in this round. Returns whether it did."""
        return False

    def finish_step(self, board: Writer) -> None:
        """Follows any writing, in the same transaction."""

    def copied_draft(self, board: Writer, drafted: Record) -> dict[str, Any] | None:
        """Returns the fields of a draft that it copied from a record, and None for one that a reply holds."""
        return None

    def post_copy(self, board: Writer, drafted: Record, turn: int) -> bool:
        """Posts a draft that it copied from a record. Returns False for one that a reply holds."""
        return False


def source_for(run: Run) -> type[TurnSource]:
    offered = (source_of(run) for source_of in hooked("turn_source"))
    return next(filter(None, offered), TurnSource)


@contextmanager
def marking(board: Writer, **marks: Any) -> Iterator[None]:
    """Marks the posts that are written inside it, as `reused` from a record or `rewritten_by` a person."""
    board.marks = marks
    try:
        yield
    finally:
        board.marks = {}
