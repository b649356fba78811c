"""The lockstep of a meeting. Stored meetings hand out, judge and join their rounds with this code too."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain

from boards.chain import FORMAT, Record
from boards.drafts import Draft as Judged
from boards.drafts import check_draft
from boards.posts import RUNNER, Posted, Refusal, post_number
from boards.rules import Caps, Rules
from boards.state import BoardState
from runs.meeting.agents import AgentBox, Draft, Outputs, as_drafts, run_agent_box
from runs.meeting.ancestry import Ancestry, TracedPost

_NO_CAPS = Caps(sys.maxsize, sys.maxsize, sys.maxsize)


class MeetingError(ValueError):
    """An agent wrote what no board would take, or a round would break a cap."""


def batch_for(member: str, said: Iterable[Posted]) -> list[Posted]:
    """What a member hears of a round: everything, its own words included, but for others' mail."""
    return [post for post in said if post.to is None or member in (post.to, post.author)]


def joined[T](roster: Iterable[str], outputs: Mapping[str, Sequence[T]]) -> list[tuple[str, T]]:
    """A round's outputs in the order that numbers them, whoever finished first."""
    return [(name, output) for name in roster for output in outputs.get(name, ())]


def broken_cap(state: BoardState, drafts: Sequence[tuple[str, Draft]]) -> tuple[str, str] | None:
    """The cap that these posts together would break, and a sentence that says how."""
    caps = state.rules.caps
    if (total := state.post_count + len(drafts)) > caps.max_posts:
        return "max_posts", f"the board would hold {total} posts, and max_posts is {caps.max_posts}"
    for name, count in Counter(name for name, _ in drafts).items():
        if (total := state.posts_by[name] + count) > (limit := caps.max_posts_per_member):
            return (
                "max_posts_per_member",
                f"{name} would have {total} posts, and max_posts_per_member is {limit}",
            )
    for name, draft in drafts:
        if (length := len(str(draft.get("text")).strip())) > (limit := caps.max_post_chars):
            return "max_post_chars", f"{name} wrote {length} characters, and max_post_chars is {limit}"
    return None


def meet(
    n: int, boxes: Iterable[AgentBox], seed: Outputs, caps: Caps | None = None
) -> list[list[TracedPost]]:
    """The posts of each of `n` rounds. The seed is a text, a draft or a list of them."""
    return _held(n, boxes, seed, caps)[1:]


def meet_log(n: int, boxes: Iterable[AgentBox], seed: Outputs, caps: Caps | None = None) -> list[TracedPost]:
    """The seed, then the rounds."""
    return list(chain.from_iterable(_held(n, boxes, seed, caps)))


def _held(n: int, boxes: Iterable[AgentBox], seed: Outputs, caps: Caps | None) -> list[list[TracedPost]]:
    if n < 0:
        raise ValueError(f"A meeting cannot have {n} rounds.")
    # An agent that changes its state in place would otherwise carry one meeting into the next.
    boxes = [replace(box, state=deepcopy(box.state)) for box in boxes]
    roster = tuple(box.name for box in boxes)
    minutes = _Minutes(Rules(caps or _NO_CAPS, roster, lockstep=True))
    rounds = [minutes.add(None, [(RUNNER, draft) for draft in as_drafts(seed)])]
    for round in range(1, n + 1):
        outputs = {}
        for seat, box in enumerate(boxes):
            batch = batch_for(box.name, rounds[-1])
            minutes.ancestry.read(box.name, [post.number for post in batch])
            outputs[box.name], boxes[seat] = run_agent_box(box, batch)
        rounds.append(minutes.add(round, joined(roster, outputs)))
    return rounds


class _Minutes:
    """A board in memory, under the same rules as a stored one."""

    def __init__(self, rules: Rules) -> None:
        self.state = BoardState(
            Record(1, "opened", 0, {"rules": rules.as_json(), "unix_ms": 0, "format": FORMAT}, {})
        )
        self.ancestry = Ancestry()

    def add(self, round: int | None, drafts: Sequence[tuple[str, Draft]]) -> list[TracedPost]:
        when = f"Round {round}" if round else "The seed"
        if broken := broken_cap(self.state, drafts):
            raise MeetingError(f"{when} would break a cap: {broken[1]}.")
        self.state.visibility.horizon = self.state.post_count
        posts = []
        for author, fields in drafts:
            draft = check_draft(self.state, author, fields)
            if isinstance(draft, Refusal):
                raise MeetingError(f"{when}: a post by {author} was refused. {draft.error}")
            self.state.visibility.add(author, draft.to)
            self.state.posts_by[author] += 1
            posts.append(self.ancestry.add(self._numbered(round, author, draft)))
        return posts

    def _numbered(self, round: int | None, author: str, draft: Judged) -> Posted:
        parent = post_number(draft.re) if draft.re else None
        return Posted(
            self.state.post_count,
            author,
            draft.kind,
            draft.text,
            to=draft.to,
            re_number=parent,
            re_author=self.state.visibility.authors[parent - 1] if parent else None,
            cites=tuple(int(cited[1:]) for cited in draft.cites),
            round=round,
            vote=draft.vote,
        )
