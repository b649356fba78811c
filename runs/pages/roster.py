"""Who is on a board, and what each is doing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from boards import entry_types
from boards.agreement import Ballot, standing_votes
from boards.models import Post
from boards.posts import is_member
from runs.kit.colours import member_colour
from runs.models import Run
from runs.record.activity import latest_signs
from runs.record.results import spelled
from runs.replay.models import terms_of
from runs.replay.terms import Terms
from runs.spec.errors import SpecError
from runs.spec.kinds import Kind
from runs.spec.members import kind_of


@dataclass(frozen=True, slots=True)
class RosterRow:
    name: str
    colour: str
    kind: str
    earlier_kinds: list[tuple[int, str]]
    """In a fork, each round at which it became another model or kind, and what it was until then."""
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
    terms = _terms_of(run)

    def seat(name: str) -> RosterRow:
        spec = specs.get(name, {})
        return RosterRow(
            name=name,
            colour=member_colour(name, run.members),
            kind=_kind_name(spec),
            earlier_kinds=_earlier_kinds(terms, spec) if spec else [],
            state=_state(run, kind_of(spec), latest.get(name)),
            posts=counts.get(name, 0),
            vote=spelled(run, votes[name]) if name in votes else None,
            is_counted=spec.get("votes", True),
        )

    return [
        seat(name) for name in dict.fromkeys([*run.members, *latest, *counts]) if name and is_member(name)
    ]


def _terms_of(run: Run) -> Terms:
    try:
        return terms_of(run.id)
    except SpecError:
        # An imported run's terms may be unreadable, and its posts must still be shown.
        return Terms()


def _kind_name(spec: Mapping[str, Any]) -> str:
    return str(spec.get("model") or spec.get("kind", "")).rpartition("/")[2]


def _earlier_kinds(terms: Terms, last: Mapping[str, Any]) -> list[tuple[int, str]]:
    own = [each for each in terms.earlier if each.seat["name"] == last["name"]]
    return [
        (each.before_round, _kind_name(each.seat))
        for each in own
        if _kind_name(each.seat) != _kind_name(terms.seat_in(each.before_round, last))
    ]


def _state(run: Run, kind: Kind, latest: str | None) -> str:
    if latest == entry_types.MEMBER_DROPPED:
        return "dropped"
    if run.status != "running" or kind.builder is None:
        return ""
    if latest == entry_types.TURN_STARTED:
        return "thinking"
    if run.declared.has_policies:
        return "asleep" if latest else "not started"
    return "waiting"
