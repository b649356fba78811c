"""Works out from a spec who reads whom, under which names, and who speaks when."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

from boards.seating import Seating, draw
from runs.spec.members import MemberSpec

if TYPE_CHECKING:
    from runs.spec.run import RunSpec

type Group = list[str]
"""Members who speak at the same time."""


def seating_of(spec: "RunSpec") -> Seating:
    names = [member.name for member in spec.members]
    reads = dict(_by_topology(spec.topology_in_force, names))
    reads |= {member.name: list(member.reads) for member in spec.members if member.reads is not None}
    return Seating(
        reads=reads,
        muted={member.name: list(member.muted) for member in spec.members if member.muted},
        non_voters=[member.name for member in spec.members if not member.votes],
        aliases=_aliases(names, spec.seed) if spec.anonymous else {},
        seed=spec.seed if spec.anonymous else 0,
    )


def _by_topology(topology: str, names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yields whom each member reads. One that reads everybody is left out."""
    for index, name in enumerate(names):
        if topology == "none":
            yield name, []
        elif topology == "star" and index > 0:
            yield name, [names[0]]
        elif topology == "ring":
            neighbours = dict.fromkeys([names[index - 1], names[(index + 1) % len(names)]])
            yield name, [neighbour for neighbour in neighbours if neighbour != name]


def _aliases(names: Sequence[str], seed: int) -> dict[str, str]:
    taken = {name.casefold() for name in names}
    free = (alias for number in count(1) if (alias := f"Agent-{number}").casefold() not in taken)
    return dict(zip(sorted(names, key=lambda name: draw("alias", seed, name)), free, strict=False))


def takes_the_floor(spec: "RunSpec") -> bool:
    """Whether members must wait to be given the floor, as not all of them speak at once in each round."""
    return spec.order != "together" or any(member.speaks != "always" for member in spec.members)


def groups_in(spec: "RunSpec", round: int) -> list[Group]:
    """Returns who speaks in a round, in order. Each group is handed the posts of those before it."""
    return _in_order(spec, [member for member in spec.members if member.speaks_in(round)], round)


def closing_groups(spec: "RunSpec") -> list[Group]:
    """Returns who speaks after the final round."""
    return _in_order(spec, [member for member in spec.members if member.speaks_last], "last")


def _in_order(spec: "RunSpec", members: Sequence[MemberSpec], occasion: int | str) -> list[Group]:
    names = [member.name for member in members]
    if spec.order == "together":
        return [names] if names else []
    if spec.order == "shuffled":
        names.sort(key=lambda name: draw("order", spec.seed, occasion, name))
    return [[name] for name in names]
