"""What calls and runs are likely to use, before any has been made.

Nobody knows how long replies will be, so an estimate is a range, and says what it assumes.
"""

from dataclasses import dataclass
from typing import Any, Self

from runs.members.prices import price_of
from runs.spec.calls import most_turns
from runs.spec.members import MemberSpec, ModelChoice, ModelSpec
from runs.spec.run import RunSpec
from runs.spec.server_config import Operator

CHARACTERS_A_TOKEN = 4
SHORT_REPLY_TOKENS = 50
LONG_REPLY_TOKENS = 1000
"""For a model that has no `max_tokens`."""
TOKENS_ROUND_A_POST = 20
TOKENS_OF_INSTRUCTIONS = 120


@dataclass(frozen=True, slots=True)
class Estimate:
    tokens: int = 0
    cost: float | None = 0.0
    """Dollars, or None if a model's price is not known."""

    def __add__(self, other: Self) -> "Estimate":
        is_priced = self.cost is not None and other.cost is not None
        cost = (self.cost or 0) + (other.cost or 0) if is_priced else None
        return Estimate(self.tokens + other.tokens, cost)

    def times(self, factor: float) -> "Estimate":
        return Estimate(round(self.tokens * factor), None if self.cost is None else self.cost * factor)


def as_range(low: Estimate, high: Estimate) -> dict[str, Any]:
    cost = None if low.cost is None or high.cost is None else {"low": low.cost, "high": high.cost}
    return {"tokens": {"low": low.tokens, "high": high.tokens}, "cost": cost}


def estimate_call(model: ModelChoice, input_tokens: int, output_tokens: int) -> Estimate:
    """`model` has had its operator's name resolved."""
    price = price_of(model)
    return Estimate(input_tokens + output_tokens, price.of(input_tokens, output_tokens) if price else None)


def reply_tokens(model: ModelChoice, *, long: bool) -> int:
    longest = model.max_tokens or LONG_REPLY_TOKENS
    return longest if long else min(SHORT_REPLY_TOKENS, longest)


def estimate_run(spec: RunSpec, operator: Operator, *, high: bool) -> Estimate:
    """The low end has short replies, and agreement at once if that ends the run.

    The high end has long replies, every turn that the spec allows, and every post read by everybody.
    """
    seats = [(seat, operator.model_for(seat)) for seat in spec.members if isinstance(seat, ModelSpec)]
    replies = [reply_tokens(model, long=high) + TOKENS_ROUND_A_POST for _, model in seats]
    may_end_at_once = spec.conditions.agreed or not spec.declared.has_rounds
    total = Estimate()
    for seat, model in seats:
        turns = most_turns(spec, seat)
        if may_end_at_once and not high:
            turns = min(turns, 1)
        elif not spec.declared.has_rounds:
            turns = min(turns, spec.caps.max_posts_per_member)
        reply = reply_tokens(model, long=high)
        opening = _opening_tokens(spec, seat)
        # Each turn's prompt holds all that came before it, so the mean prompt is that of the middle turn.
        growth = sum(replies) if high else reply
        total += estimate_call(model, opening + growth * max(turns - 1, 0) // 2, reply).times(turns)
    if spec.judge:
        judge = operator.model_for(spec.judge)
        read = len(spec.goal) // CHARACTERS_A_TOKEN + sum(replies)
        total += estimate_call(judge, read, reply_tokens(judge, long=high))
    budget = spec.conditions.budget
    if budget and total.tokens > budget:
        total = total.times(budget / total.tokens)
    money = spec.conditions.dollars
    return total.times(money / total.cost) if money and total.cost and total.cost > money else total


def _opening_tokens(spec: RunSpec, seat: MemberSpec) -> int:
    own_words = "".join([spec.goal, seat.persona, *spec.prompts_of(seat).values()])
    return TOKENS_OF_INSTRUCTIONS + len(own_words) // CHARACTERS_A_TOKEN
