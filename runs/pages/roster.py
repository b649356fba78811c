"""Who is on a board, and what each is doing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from boards.agreement import Ballot, standing_votes
from boards.models import Post
from boards.posts import is_member
from runs.kit.colours import member_colour
from runs.models import Run
from runs.record.activity import latest_signs
from runs.record.results import spelled
from runs.spec.kinds import Kind
from runs.spec.members import kind_of


@dataclass(frozen=True, slots=True)
class RosterRow:
    name: str
    colour: str
    kind: str
    state: str
    posts: int
    vote: str | None
    is_counted: bool


def post_counts(run: Run) -> dict[str, int]:
    """By author, the runner and people included."""
    counted = Post.objects.filter(board_id=run.id).values_list("author").annotate(Count("number"))
    return dict(counted.order_by("author"))


def seats(run: Run, history: Sequence[Ballot], counts: dict[str, int]) -> list[RosterRow]:
    latest = latest_signs(run.id)
    specs = {member["name"]: member for member in run.spec_data.get("members", ())}
    votes = standing_votes(history)

    def seat(name: str) -> RosterRow:
        spec = specs.get(name, {})
        return RosterRow(
            name=name,
            colour=member_colour(name, run.members),
            kind=(spec.get("model") or spec.get("kind", "")).rpartition("/")[2],
            state=_state(run, kind_of(spec), latest.get(name)),
            posts=counts.get(name, 0),
            vote=spelled(run, votes[name]) if name in votes else None,
            is_counted=spec.get("votes", True),
        )

    return [
        seat(name) for name in dict.fromkeys([*run.members, *latest, *counts]) if name and is_member(name)
    ]


def _state(run: Run, kind: Kind, latest: str | None) -> str:
    if latest == "member_dropped":
        return "dropped"
    if run.status != "running" or kind.builder is None:
        return ""
    if latest == "turn_started":
        return "thinking"
    if run.declared.has_policies:
        return "asleep" if latest else "not started"
    return "waiting"
