"""Open runs have no driver: they end at a post, or when a worker finds that their time is up."""

from datetime import timedelta

from django.utils import timezone

from boards.agreement import agreed
from boards.names import name_problem
from boards.posts import Refusal
from boards.text import quoted
from boards.tokens import issue_member_token
from boards.writer import Writer, write
from runs.engine.bounds import bound_reached, next_time_bound
from runs.engine.lifecycle import close_on, save_progress
from runs.models import Run, Status
from runs.spec.until import Until


def open_up(run: Run, board: Writer) -> None:
    board.append("started")
    _note_due_time(run, board)


def close_if_over(run: Run, board: Writer, until: Until) -> None:
    state = board.state
    if state.closed:
        return
    if until.agreed and agreed(state.rules.roster or (), state.votes, state.dropped):
        close_on(board, run, "agreed")
    elif state.confirmed:
        close_on(board, run, "done", verified=False)
    elif reason := bound_reached(until, state, board.now):
        close_on(board, run, reason)


def close_due_runs() -> None:
    for run in Run.objects.filter(status=Status.RUNNING, due_at__lte=timezone.now()):
        with write(run.id) as board:
            close_if_over(run, board, run.spec.conditions)
            # Posts do not move `due_at`, so an idle bound is often later than it says.
            if not board.state.closed:
                _note_due_time(run, board)


def add_seat(run: Run, name: str, max_members: int) -> str | Refusal:
    """Seats a new member on an open run that has no roster, and returns its token."""
    with write(run.id) as board:
        state = board.state
        if state.closed:
            return Refusal("closed", "The run is closed.")
        if run.mode != "open" or state.rules.roster is not None:
            return Refusal("invalid", "Seats can be added only to an open run that has no roster.")
        if problem := name_problem(name):
            return Refusal("invalid", problem)
        if name.casefold() in {member.casefold() for member in state.members}:
            return Refusal("duplicate", f"{quoted(name)} already has a seat. Choose another name.")
        if len(state.members) >= max_members:
            return Refusal("board_full", f"The run already has its limit of {max_members} members.")
        board.append("member_joined", {"member": name})
        run.members = [*Run.objects.values_list("members", flat=True).get(pk=run.pk), name]
        run.save(update_fields=["members"])
        return issue_member_token(run.id, name)


def _note_due_time(run: Run, board: Writer) -> None:
    due = next_time_bound(run.spec.conditions, board.state)
    save_progress(run, board, due_at=due and timezone.now() + timedelta(milliseconds=due[0] - board.now))
