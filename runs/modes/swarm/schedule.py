"""Whose turn it is in one round of a swarm."""

from collections import deque
from collections.abc import Callable

from runs.spec.arrangement import Group, closing_groups, groups_in
from runs.spec.run import RunSpec

type IsDone = Callable[[str], bool]


class Schedule:
    """It follows from the spec and the record. It forgets finished groups only so as not to look again."""

    def __init__(self, spec: RunSpec, round: int) -> None:
        self.spec, self.round = spec, round
        self._in_the_round = deque(groups_in(spec, round))
        self._closing = deque(closing_groups(spec))

    def next_in_the_round(self, is_done: IsDone) -> Group:
        """Returns the first group in which somebody has not finished, or nobody."""
        return _first_unfinished(self._in_the_round, is_done)

    def next_to_close(self, is_done: IsDone) -> Group:
        """Likewise for those who speak last, if this round is the final one."""
        return _first_unfinished(self._closing, is_done)


def _first_unfinished(groups: deque[Group], is_done: IsDone) -> Group:
    while groups and all(map(is_done, groups[0])):
        groups.popleft()
    return groups[0] if groups else []
