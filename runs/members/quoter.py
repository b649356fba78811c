"""The deterministic agent of `runs.meeting`, as a member of a stored run."""

from dataclasses import dataclass

from runs.meeting.agents import quote
from runs.members.base import Context, Reply, Turn
from runs.spec.members import QuoterSpec


@dataclass(frozen=True)
class QuoterMember:
    tag: str

    async def reply(self, turn: Turn) -> Reply:
        if not turn.posts:
            return Reply("")
        return Reply(f"CITES: {' '.join(post.id for post in turn.posts)}\n{quote(self.tag, turn.posts)}")


def build(spec: QuoterSpec, context: Context) -> QuoterMember:
    return QuoterMember(spec.tag)
