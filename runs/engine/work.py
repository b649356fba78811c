"""What a scheduler is given: pieces of work to step, and the supplies that they come from."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from runs.engine.jobs import Jobs
from runs.engine.leases import Lease

CALLS_FOR_EACH_PLACE = 4
"""Calls wait at a server's gate, so that no place stands empty and the gate sees cause to widen."""


class Interruption(Exception):
    """Ends a piece of work unfinished, for a cause that somebody can put right."""


@dataclass(frozen=True, slots=True)
class Needs:
    """What a piece of work draws on while it is open."""

    servers: tuple[str, ...] = ()
    calls: int = 0
    """The model calls that it starts with."""
    runs_programs: bool = False
    ceilings: tuple[tuple[str, int | None], ...] = ()
    """The servers for which it gives a ceiling of any kind, each with its `max_connections`."""


class Work:
    """Something that goes forward in short steps, and waits between them on its jobs, holding no thread.

    It is stepped when it opens, when a job ends, when `due` comes, and when its board changes.
    """

    def __init__(self, needs: Needs, lease: Lease | None = None) -> None:
        self.needs = needs
        self.lease = lease
        """The scheduler renews it while the work is open."""
        self.party = ""
        """Whom its calls are made for. Parties take turns at a server's gate."""
        self.jobs = Jobs()
        self.due: float | None = None
        """When to step it though nothing has happened, on the monotonic clock."""
        self.over = False
        """Once a committed step has set this, its jobs are cancelled and it goes back to its supply."""
        self.failure: Exception | None = None
        """What a step raised, which also ends it."""

    def step(self) -> None:
        """Stores what its jobs brought, and adds the next ones, which start after the commit.

        Many steps share one transaction, so write in an atomic block of your own, and never wait here.
        """
        raise NotImplementedError

    def committed(self) -> None:
        """Is called when the last step is safely stored."""

    def rolled_back(self) -> None:
        """Is called when the last step may or may not have been stored. Another step will follow."""
        self.jobs.undo_step()

    def board_as_seen(self) -> tuple[str, int, int] | None:
        """Returns the id, head's seq and epoch of a board whose changes call for a step."""
        return None

    def calls_outstanding(self) -> int:
        return len(self.jobs)


@dataclass(slots=True)
class Room:
    """How much more one supply may open now."""

    places: int
    limit_of: Callable[[str], int]
    """How many calls a server takes at once."""
    calls: Counter[str] = field(default_factory=Counter)
    """Those outstanding for each server, over all the supplies."""
    has_nothing_open: bool = False

    def fits(self, needs: Needs) -> bool:
        if self.places < 1:
            return False
        # Otherwise a large experiment would keep every newcomer from its server.
        if self.has_nothing_open:
            return True
        return all(self.calls[name] < CALLS_FOR_EACH_PLACE * self.limit_of(name) for name in needs.servers)

    def take(self, needs: Needs) -> None:
        self.places -= 1
        self.has_nothing_open = False
        self.calls.update(dict.fromkeys(needs.servers, needs.calls))


class Supply:
    """Where work comes from and goes back to, such as the queue of runs or one experiment."""

    key: object = None
    """A scheduler has one supply at a time with each key."""
    exhausted = False
    """Set it when there will be no more work. The scheduler drops it when none of its work is open."""

    def tend(self, ended: Sequence[Work], still_open: Collection[Work], room: Room) -> Sequence[Work]:
        """Stores what came of the ended work, and returns new work, having taken `room` for each piece.

        It is called several times a second, in no transaction. If the database fails it, it is given the
        same ended work again, and what it wrote may or may not have been stored.
        """
        raise NotImplementedError

    def hand_back(self, unfinished: Sequence[Work]) -> None:
        """Gives up work, whose jobs have been cancelled, because the scheduler is stopping."""
