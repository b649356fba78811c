"""What an imported run says about its right answer, and so how its answers are compared."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from boards.votes import LETTERS, AnswerType, VoteRule, normalise_answer, parse_vote, type_for


@dataclass(frozen=True)
class AnswerKey:
    gold: str | None = None
    also_right: tuple[str, ...] = ()
    """Further answers that the source accepts. A vote for one of them counts as a vote for `gold`."""
    choices: tuple[str, ...] = ()
    """The text of each choice of a multiple-choice question, in the order of their letters."""
    settled: str | None = None
    """What `compared_as` gave at import, so that withholding the gold changes no vote."""

    @cached_property
    def compared_as(self) -> str:
        """`letter` for a multiple-choice question, and otherwise the type of vote that suits the gold."""
        if self.settled in ("letter", "text", "number", "math"):
            return self.settled
        if not self.gold:
            return "math"
        is_a_choice = self.choices and normalise_answer(self.gold, _lettered(self.choices))
        if is_a_choice or re.fullmatch(r"\(?[A-J]\)?|\(?[A-J]\) .+", self.gold.strip()):
            return "letter"
        types = {type_for(gold) for gold in (self.gold, *self.also_right)}
        return types.pop() if len(types) == 1 else "math"

    @cached_property
    def rule(self) -> VoteRule:
        is_letter = self.compared_as == "letter"
        return _lettered(self.choices) if is_letter else VoteRule(cast(AnswerType, self.compared_as))

    def counted_as(self, value: str) -> str:
        """The gold's value for an answer that is also right, and otherwise the value itself."""
        return self._same_as_gold.get(value, value)

    @cached_property
    def _same_as_gold(self) -> dict[str | None, str]:
        gold = normalise_answer(self.gold or "", self.rule)
        return {normalise_answer(other, self.rule): gold for other in self.also_right} if gold else {}

    def led_by(self, answer: str) -> "AnswerKey":
        """Puts first the right answer that a run reached, so that its votes are shown as it wrote them."""
        value = parse_vote(answer, replace(self.rule, read="any")) or normalise_answer(answer, self.rule)
        reached = next((each for each in self.also_right if normalise_answer(each, self.rule) == value), None)
        if value is None or reached is None or self.gold is None:
            return self
        others = (each for each in (self.gold, *self.also_right) if each != reached)
        return replace(self, gold=reached, also_right=tuple(others))

    def as_json(self) -> dict[str, Any]:
        if not self.gold:
            return {}
        choices = list(self.choices) if self.compared_as == "letter" else []
        lists = {"also_right": list(self.also_right), "choices": choices}
        return {
            "gold": self.gold,
            "compared_as": self.compared_as,
            **{name: v for name, v in lists.items() if v},
        }


NO_KEY = AnswerKey()


def answer_key(spec: Mapping[str, Any]) -> AnswerKey:
    table = spec.get("vote") or {}
    also_right, choices = (tuple(table.get(name, ())) for name in ("also_right", "choices"))
    return AnswerKey(table.get("gold"), also_right, choices, table.get("compared_as"))


def _lettered(choices: tuple[str, ...]) -> VoteRule:
    return VoteRule(options=LETTERS[: len(choices) or 10], aliases=choices[: len(LETTERS)])
