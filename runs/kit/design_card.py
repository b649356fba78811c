"""A run's design in words, and a small picture of who reads whom."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from boards.decisions import describe_rule
from boards.text import listed
from runs.kit.colours import member_colour
from runs.spec.arrangement import seating_of
from runs.spec.members import MemberSpec
from runs.spec.protocols import Protocol, protocols
from runs.spec.run import RunSpec

MOST_DRAWN = 12
MOST_NOTES = 6
WIDTH, HEIGHT, RADIUS, NODE_RADIUS = 260, 190, 62, 9
_LONGEST_LABEL = 9

_TOPOLOGIES = {
    "full": "Everybody reads everybody",
    "ring": "Each reads its two neighbours",
    "star": "{hub} reads everybody, and the others read only {hub}",
    "none": "Nobody reads anybody",
}
_ORDERS = {
    "together": "All at once, knowing only earlier rounds",
    "in-turn": "In turn, each after reading those before it",
    "shuffled": "In turn, in a new order each round",
}

type Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    label: str
    colour: str
    votes: bool
    at: Point
    label_at: Point
    anchor: str


@dataclass(frozen=True, slots=True)
class Edge:
    """Posts flow from its start to its end, and back too if it is mutual."""

    start: Point
    end: Point
    mutual: bool


@dataclass(frozen=True)
class DesignCard:
    """It uses only what a share link may show."""

    spec: RunSpec

    @property
    def protocol(self) -> Protocol | None:
        return protocols().get(self.spec.protocol or "")

    def facts(self) -> list[tuple[str, str]]:
        spec = self.spec
        facts = [("Reading", self._reading()), ("Speaking", _ORDERS[spec.order])]
        if spec.window is not None:
            rounds = "round" if spec.window == 1 else f"{spec.window} rounds"
            facts.append(("Memory", f"The last {rounds}" if spec.window else "No earlier round"))
        if spec.anonymous:
            facts.append(("Names", "Members see each other under aliases"))
        return [*facts, ("Decision", describe_rule(spec.decide))]

    def _reading(self) -> str:
        members = self.spec.members
        with_their_own = sum(member.reads is not None for member in members)
        if with_their_own == len(members):
            return "As set for each member"
        topology = _TOPOLOGIES[self.spec.topology_in_force].replace("{hub}", members[0].name)
        return topology + ", but for those below" * bool(with_their_own)

    def notes(self) -> list[str]:
        """Says what sets members apart, once for all that are alike."""
        alike: dict[str, list[str]] = {}
        for member in self.spec.members:
            if traits := "; ".join(_traits(member)):
                alike.setdefault(traits, []).append(member.name)
        notes = [f"{listed(names)}: {traits}." for traits, names in alike.items()]
        more = [f"And {len(notes) - MOST_NOTES:,} more."] if len(notes) > MOST_NOTES else []
        return notes[:MOST_NOTES] + more

    def nodes(self) -> list[Node]:
        """Returns the first members, round a circle."""
        names = [member.name for member in self.spec.members]
        drawn = self.spec.members[:MOST_DRAWN]
        return [_node(member, names, math.tau * index / len(drawn)) for index, member in enumerate(drawn)]

    def edges(self) -> list[Edge]:
        nodes, reads = self.nodes(), seating_of(self.spec).reads
        closers = {member.name for member in self.spec.members if member.speaks_last}

        def reaches(author: Node, reader: Node) -> bool:
            comes_too_late = author.name in closers and reader.name not in closers
            return not comes_too_late and author.name in reads.get(reader.name, [author.name])

        edges = []
        for index, one in enumerate(nodes):
            for other in nodes[index + 1 :]:
                if reaches(one, other):
                    edges.append(_edge(one.at, other.at, mutual=reaches(other, one)))
                elif reaches(other, one):
                    edges.append(_edge(other.at, one.at, mutual=False))
        return edges

    @property
    def undrawn(self) -> int:
        return len(self.spec.members[MOST_DRAWN:])


def _traits(member: MemberSpec) -> Iterator[str]:
    if member.reads is not None:
        yield f"reads {listed(member.reads) or 'nobody'}"
    if member.speaks_last:
        yield "speaks once, after the final round"
    elif member.speaks != "always":
        yield f"speaks in round {listed([str(round) for round in member.speaks])}"
    if member.muted:
        yield f"muted in round {listed([str(round) for round in member.muted])}"
    if not member.votes:
        yield "does not vote"


def _node(member: MemberSpec, names: list[str], angle: float) -> Node:
    across, down = math.sin(angle), -math.cos(angle)

    def point(radius: float) -> Point:
        return round(WIDTH / 2 + radius * across, 1), round(HEIGHT / 2 + radius * down, 1)

    name = member.name
    label = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 3]}…{name[-2:]}"
    anchor = "middle" if abs(across) < 0.1 else "start" if across > 0 else "end"
    label_at = point(RADIUS + NODE_RADIUS + (10 if anchor == "middle" else 5))
    return Node(name, label, member_colour(name, names), member.votes, point(RADIUS), label_at, anchor)


def _edge(start: Point, end: Point, *, mutual: bool) -> Edge:
    """Stops short of both members' circles."""
    share = (NODE_RADIUS + 2) / math.dist(start, end)

    def along(part: float) -> Point:
        return round(start[0] + (end[0] - start[0]) * part, 1), round(
            start[1] + (end[1] - start[1]) * part, 1
        )

    return Edge(along(share), along(1 - share), mutual)
