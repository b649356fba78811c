"""A member with fixed replies."""

from dataclasses import dataclass

from runs.members.base import Context, Reply, Turn
from runs.spec.members import ScriptSpec


@dataclass(frozen=True)
class ScriptMember:
    replies: tuple[str, ...]

    async def reply(self, turn: Turn) -> Reply:
        has_line = turn.attempt == 0 and turn.number < len(self.replies)
        return Reply(self.replies[turn.number] if has_line else "")


def build(spec: ScriptSpec, context: Context) -> ScriptMember:
    return ScriptMember(spec.replies)
