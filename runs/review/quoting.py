"""Keeps withheld text from living on in what was written about a run, such as a note or a scan's reason.

Such a text may quote the run or put it in other words, so no search could tell which ones are safe. Each
is stored with a mark of how much of its run was withheld then, and is shown only while that still holds.
"""

from django.db.models import Case, F, Q, TextField, Value, When
from django.db.models.functions import Length

from boards.models import Board
from boards.posts import WITHHELD


def mark_now(board: str = "run__board") -> Length:
    """A board's list of what is withheld only ever grows, so its length will do as the mark."""
    return Length(f"{board}__withheld")


def mark_of(run_id: str) -> int:
    return len(Board.objects.values_list("withheld", flat=True).get(pk=run_id))


def unless_withheld(field: str, board: str = "run__board") -> Case:
    """The field's text, for a row that has a `withheld_mark`, or else the stand-in for withheld text."""
    is_safe = Q((field, "")) | Q(withheld_mark=mark_now(board))
    return Case(When(is_safe, then=F(field)), default=Value(WITHHELD), output_field=TextField())
