"""Keeps a goal run's policy, and its record of policy events, whole at moments when no driver is looking."""

from django.db.models import Q

from boards import entry_types
from boards.posts import Refusal, is_member
from boards.reading import records
from boards.writer import Writer
from runs.engine.steps import Steps
from runs.models import Run
from runs.modes.goal.policy import GoalState, policy_in_force
from runs.spec.run import RunSpec


class GoalSteps(Steps):
    def open(self, run: Run, board: Writer) -> None:
        """Records the policy at once, as external members may post before any worker arrives."""
        goal = GoalState(run.spec)
        entry_types.POLICY_SET.write(board, policy_in_force(run.spec))
        for event in goal.owed:
            entry_types.POLICY.write(board, event)
        for member in run.spec.members:
            if member.declared.external and member.name in goal.initial:
                entry_types.POLICY.write(board, goal.start_event(member.name))

    def before_close(self, run: Run, board: Writer) -> None:
        """Records the events for claims that came in since the driver's last step."""
        for event in _goal_state(board, run.spec).owed:
            entry_types.POLICY.write(board, event)

    def refuse_post(self, run: Run, board: Writer, author: str) -> Refusal | None:
        """Under `random-single` an external member, too, must wait for a post to wake it."""
        state = board.state
        if run.spec.policy_seed is None or state.closed or not is_member(author) or state.posts_by[author]:
            return None
        board.flush()
        events = records(board.id, Q(type=entry_types.POLICY, member=author))
        if any(record.data["event"] == "agent_started" for record in events):
            return None
        goal = _goal_state(board, run.spec)
        if goal.is_woken(author):
            entry_types.POLICY.write(board, goal.start_event(author))
            return None
        error = f"Only {goal.starter} was started. You may post once a post has woken you: keep reading."
        return board.refuse(author, Refusal("turn_limit", error))


def _goal_state(board: Writer, spec: RunSpec) -> GoalState:
    board.flush()
    return GoalState(spec, records(board.id, Q(type__in=GoalState.ENTRY_TYPES)))
