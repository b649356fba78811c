"""Words each member's prompts: from the spec's templates where it has them, and otherwise in our words."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from boards.seating import Seating
from runs.engine import prompts
from runs.spec.members import MemberSpec
from runs.spec.run import RunSpec
from runs.spec.templates import POST_VARIABLES, POSTS, TASK_PREFIX, Filled, fill


class Wording:
    def __init__(self, spec: RunSpec, seating: Seating, most_chars: int) -> None:
        self.spec, self.seating, self.most_chars = spec, seating, most_chars
        self._roster = list(seating.known_as(spec.roster or ()))
        self._default_systems: dict[str, str] = {}

    def system(self, member: MemberSpec, round: int | None) -> str:
        if (own := self._filled(member, "system", round)) is not None:
            return own.text
        if member.name not in self._default_systems:
            name = self.seating.alias(member.name)
            worded = prompts.system_prompt(self.spec, member, name, self._others(name), self.most_chars)
            self._default_systems[member.name] = worded
        return self._default_systems[member.name]

    def own_request(self, member: MemberSpec, round: int | None, *, is_first: bool) -> Sequence[str] | None:
        """Returns the spec's template for a turn, in the pieces between which the posts go, if it has one."""
        filled = self._filled(member, "first" if is_first else "next", round, [POSTS])
        return filled.pieces if filled else None

    def own_layout(self, member: MemberSpec, round: int | None) -> dict[str, Any]:
        """Returns the parts of a recorded prompt that say how one post is shown, if the spec says."""
        filled = self._filled(member, "post", round, POST_VARIABLES)
        return {"post": filled.pieces, "gaps": filled.gaps} if filled else {}

    def second_ask(self, member: MemberSpec, round: int | None) -> str:
        """Returns what a member is told after a reply with no vote."""
        own = self._filled(member, "retry", round)
        return own.text if own else prompts.vote_missing(self.spec)

    def _filled(
        self, member: MemberSpec, name: str, round: int | None, leave_open: Collection[str] = ()
    ) -> Filled | None:
        template = self.spec.prompts_of(member).get(name)
        if template is None:
            return None
        return fill(template, lambda variable: self._value(variable, member, round), leave_open)

    def _value(self, variable: str, member: MemberSpec, round: int | None) -> str | None:
        name = self.seating.alias(member.name)
        if variable == "others":
            return ", ".join(self._others(name))
        own = {"name": name, "persona": member.persona, "round": str(round)}
        return own.get(variable, self._shared_values.get(variable))

    @cached_property
    def _shared_values(self) -> dict[str, str]:
        spec = self.spec
        return {
            "goal": spec.goal,
            "options": ", ".join(spec.vote_rule.options) if spec.vote_rule else "",
            "instruction": prompts.ballot_instruction(spec),
            "rounds": str(spec.rounds),
            **{f"{TASK_PREFIX}{column}": value for column, value in spec.task.items()},
        }

    def _others(self, name: str) -> list[str]:
        others = self._roster.copy()
        others.remove(name)
        return others
