"""Sorts spans into conversations: by the conversation or session that they name, or else by trace."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from runs.traces.reading.steps import Role, Step
from runs.traces.trees import Node, Tree, key_for


@dataclass(slots=True)
class Arrival:
    """A span that is not yet in a record."""

    step: Step
    tree: Tree
    node: Node
    at: float = 0.0
    """When it was received, in seconds since 1970."""
    parcel: int = 0


@dataclass(slots=True, eq=False)
class Group:
    """The arrivals of one conversation."""

    conversation: int | None = None
    """The id of its row, if it has been met before."""
    keys: set[str] = field(default_factory=set)
    arrivals: list[Arrival] = field(default_factory=list)

    @property
    def is_stray(self) -> bool:
        """Whether nothing shows that it is a conversation, as with a web server's own spans."""
        return self.conversation is None and all(
            each.step.role is Role.OTHER and not each.tree.conversation for each in self.arrivals
        )


type Strand = tuple[list[str], list[Arrival]]
"""The arrivals of one trace in one conversation, after the keys that may lead to it, the surest first."""


def strands_of(arrivals: Iterable[Arrival]) -> list[Strand]:
    by_place: dict[tuple[str, str], list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        by_place[arrival.step.span.trace, arrival.tree.conversation_of(arrival.node)].append(arrival)
    strands = []
    for (trace, conversation), members in by_place.items():
        keys = [conversation] if conversation else []
        if conversation == members[0].tree.conversation:
            keys.append(key_for("trace", trace))
        if not conversation:
            threads = dict.fromkeys(each.step.thread for each in members if each.step.thread)
            keys += [key_for("thread", thread) for thread in threads]
        strands.append((keys, members))
    return sorted(strands, key=lambda strand: min(each.step.order for each in strand[1]))


def groups_of(strands: list[Strand], known: Mapping[str, int]) -> list[Group]:
    """`known` gives the conversation that each key has led to before. Each group comes out in order."""
    met = {conversation: Group(conversation) for conversation in known.values()}
    by_key = {key: met[conversation] for key, conversation in known.items()}
    groups: dict[Group, None] = {}
    for keys, arrivals in strands:
        group = next((by_key[key] for key in keys if key in by_key), None) or Group()
        group.arrivals += arrivals
        group.keys.update(key for key in keys if key not in by_key)
        by_key |= dict.fromkeys(group.keys.intersection(keys), group)
        groups[group] = None
    for group in groups:
        group.arrivals.sort(key=lambda arrival: arrival.step.order)
    return list(groups)
