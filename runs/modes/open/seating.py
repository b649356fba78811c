"""Seats members on an open run as they arrive."""

from django.contrib.auth.models import User

from boards import entry_types
from boards.names import name_problem
from boards.posts import Refusal
from boards.text import quoted
from boards.tokens import issue_member_token
from boards.writer import write
from runs.models import Run


def add_seat(run: Run, name: str, max_members: int, *, by: User) -> str | Refusal:
    """Seats a new member on an open run that has no roster, and returns its token."""
    with write(run.id) as board:
        state = board.state
        if state.closed:
            return Refusal("closed", "The run is closed.")
        if run.declared.gives_turns or run.imported or state.rules.roster is not None:
            return Refusal("invalid", "Seats can be added only to an open run that has no roster.")
        if problem := name_problem(name):
            return Refusal("invalid", problem)
        if name.casefold() in {member.casefold() for member in state.members}:
            return Refusal("duplicate", f"{quoted(name)} already has a seat. Choose another name.")
        if len(state.members) >= max_members:
            return Refusal("board_full", f"The run already has its limit of {max_members} members.")
        entry_types.MEMBER_JOINED.write(board, {"member": name})
        run.members = [*Run.objects.values_list("members", flat=True).get(pk=run.pk), name]
        run.save(update_fields=["members"])
        return issue_member_token(run.id, name, by)
