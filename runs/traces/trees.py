"""One trace's spans as a tree, which says whose each span is, and which spans repeat one another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from runs.traces.reading.steps import Role, Step

# No real trace is this deep. The bound also ends a walk among spans that name each other as parents.
MAX_DEPTH = 200
# Two libraries may read the clock in different ways.
CLOCK_SLACK_NS = 5_000_000


def key_for(kind: str, value: str) -> str:
    """A digest, so that what is kept outside the chain holds none of a sender's text."""
    return kind + ":" + blake2b(value.encode(errors="replace"), digest_size=16).hexdigest()


@dataclass(slots=True)
class Node:
    id: str
    parent: str
    role: int
    agent: str
    conversation: str
    """As a key."""
    start: int
    end: int
    recorded: bool = False
    counted: bool = False
    """Whether its tokens were added to the run's."""
    post: int = 0
    """The last post that it gave."""
    call: int = 0
    """The `seq` of the tool call that it asked for, or carried out."""
    board: str = ""
    """Where `post` and `call` are."""

    def as_row(self) -> tuple[Any, ...]:
        said = (self.id, self.parent, int(self.role), self.agent, self.conversation, self.start, self.end)
        return (*said, self.recorded, self.counted, self.post, self.call, self.board)


class Tree:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.conversation = ""
        """The first that any of its spans named."""
        self.has_root = False
        self._children: dict[str, list[str]] = defaultdict(list)

    def put(self, node: Node) -> None:
        if node.id not in self.nodes:
            self._children[node.parent].append(node.id)
        self.nodes[node.id] = node
        self.conversation = self.conversation or node.conversation
        self.has_root |= not node.parent

    def node_for(self, step: Step) -> Node:
        """Adds the step's span, unless it has been seen before."""
        span = step.span
        if span.id not in self.nodes:
            conversation = step.conversation and key_for("conversation", step.conversation)
            self.put(Node(span.id, span.parent, step.role, step.agent, conversation, span.start, span.end))
        return self.nodes[span.id]

    def above(self, node: Node) -> Iterator[Node]:
        """Its ancestors, nearest first, as far as they have arrived."""
        for _ in range(MAX_DEPTH):
            if node.parent not in self.nodes:
                return
            node = self.nodes[node.parent]
            yield node

    def children(self, node: Node) -> list[Node]:
        return [self.nodes[child] for child in self._children.get(node.id, ())]

    def below(self, node: Node, *, within_a_call: bool = False) -> Iterator[Node]:
        """Its descendants. With `within_a_call`, none that is, or is under, a tool or an agent."""
        level = [node]
        for _ in range(MAX_DEPTH):
            level = [child for each in level for child in self.children(each)]
            level = [each for each in level if each is not node and not (within_a_call and _acts(each))]
            if not level:
                return
            yield from level

    def agent_of(self, node: Node) -> str | None:
        """Returns None while a span that could name it is missing, and nothing if no span does."""
        if node.agent:
            return node.agent
        top = node
        for top in self.above(node):
            if top.agent:
                return top.agent
        return None if top.parent else ""

    def conversation_of(self, node: Node) -> str:
        if node.conversation or not self.conversation:
            return node.conversation
        return next((each.conversation for each in self.above(node) if each.conversation), self.conversation)

    def same_call(self, node: Node) -> list[Node]:
        """The other spans of one model call. A framework and its client library often each make one."""
        inner = self.below(node, within_a_call=True) if node.id in self._children else ()
        family = [each for each in inner if _wraps(node, each)]
        for ancestor in self.above(node):
            if _acts(ancestor):
                break
            if _wraps(ancestor, node):
                family.append(ancestor)
        return family


def _wraps(outer: Node, inner: Node) -> bool:
    """Being its parent is not enough: some senders hang each message from the one that it answers."""
    if outer.role != Role.MODEL or inner.role != Role.MODEL or inner.end > outer.end + CLOCK_SLACK_NS:
        return False
    return outer.agent == inner.agent or not (outer.agent and inner.agent)


def _acts(node: Node) -> bool:
    return node.role in (Role.TOOL, Role.AGENT)
