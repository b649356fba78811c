"""What each member of a run did last."""

from django.db.models import Max

from boards import entry_types
from boards.models import Entry

_SIGNS_OF_LIFE = (
    entry_types.TURN_STARTED,
    entry_types.TURN,
    entry_types.MEMBER_DROPPED,
    entry_types.MEMBER_JOINED,
)


def latest_signs(run_id: str) -> dict[str, str]:
    """By member, the type of the last entry that shows its state."""
    signs = Entry.objects.filter(board_id=run_id, type__in=_SIGNS_OF_LIFE).values_list("member", "type")
    return {member: type for member, type, _ in signs.annotate(last=Max("seq")).order_by("last")}
