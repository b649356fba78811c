"""The most that a replay can cost, worked out before it starts."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Self

from django.db.models import Q

from boards import entry_types
from boards.models import Entry
from boards.reading import records
from boards.text import counted
from runs.models import Run
from runs.replay.source import WHOLE_ENDINGS
from runs.replay.terms import MemberTable, Terms
from runs.spec.calls import most_calls_a_turn, most_turns
from runs.spec.members import SPEC_OF_KIND, kind_of


@dataclass(frozen=True, slots=True)
class Stint:
    """Rounds in a row in which a member, as it then is, may have to be asked anew."""

    seat: MemberTable
    first_round: int
    turns: int
    calls_a_turn: int
    """The most, with second asks and tools."""


@dataclass(frozen=True, slots=True)
class Cost:
    """Upper bounds: a turn that turns out to have its old input is reused after all."""

    turns: int
    calls: int
    """One for each turn of a model, a command or a Python callable."""
    calls_with_retries: int
    """If every model's reply had to be asked for again, and every tool turn ran to its limit."""

    @classmethod
    def of(cls, stints: list[Stint]) -> Self:
        return cls(
            turns=sum(stint.turns for stint in stints),
            calls=sum(stint.turns for stint in stints if kind_of(stint.seat).costs_a_call),
            calls_with_retries=sum(stint.turns * stint.calls_a_turn for stint in stints),
        )

    def as_json(self) -> dict[str, int]:
        return asdict(self)

    @property
    def sentence(self) -> str:
        if not self.turns:
            return "No model calls: every turn comes from the record."
        if not self.calls:
            return f"No model calls. Up to {counted(self.turns, 'turn')} will run again."
        most = self.calls_with_retries
        retries = f", or {most:,} if models have to be asked again" * (most > self.calls)
        return f"Up to {counted(self.calls, 'call')}{retries}."


def stints_of(source: Run, seats: Iterable[MemberTable], terms: Terms) -> Iterator[Stint]:
    if terms.exact:
        return
    first, last_round = terms.from_round, source.spec_data["rounds"]
    cut_short = first == source.rounds and source.end_reason not in WHOLE_ENDINGS
    # A model hears, within its turn, whether it got a key and which id a tool gave its post.
    contended = Entry.objects.filter(board_id=source.id, type=entry_types.KEY).exists()
    spec = source.spec
    # Who votes, and when, decides whether members are told that agreement ends the run.
    rewords_the_goal = any(swap.field in ("votes", "speaks") for swap in terms.swaps)
    kept = _kept_in_first_round(source, terms)
    for last in seats:
        name, at_first = last["name"], terms.seat_in(first, last)
        reads_this_round = spec.order != "together" or at_first.get("speaks") == "last"
        hears_others = contended or reads_this_round or at_first.get("tools", False)
        changed = terms.fresh or cut_short or rewords_the_goal or name in terms.swapped
        start = first if changed or (hears_others and not source.declared.lockstep) else first + 1
        if name in kept and at_first.get("speaks") != "last":
            start = first + 1
        starts = sorted({start, *(each.before_round for each in terms.earlier if each.before_round > start)})
        for begin, end in zip(starts, [*starts[1:], last_round + 1], strict=True):
            seat = terms.seat_in(begin, last)
            member = SPEC_OF_KIND[seat["kind"]].model_validate(seat)
            turns = most_turns(spec, member, range(begin, end))
            if turns and not member.declared.external:
                yield Stint(seat, begin, turns, most_calls_a_turn(spec, member))


def _kept_in_first_round(source: Run, terms: Terms) -> set[str]:
    """Returns the members whose turn came before the post that the replay goes on from."""
    if terms.from_post is None:
        return set()
    calls = [
        record
        for record in records(source.id, Q(type=entry_types.TURN_STARTED))
        if record.data["round"] == terms.from_round
    ]
    later = {call.member for call in calls if not terms.keeps_turn(terms.from_round, call.data["cursor"])}
    is_cut_short = terms.from_round == source.rounds and source.end_reason not in WHOLE_ENDINGS
    return set() if is_cut_short else {call.member for call in calls} - later
