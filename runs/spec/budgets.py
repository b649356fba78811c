"""A budget for many calls, as people write it: tokens, as in `2m`, or money, as in `$20`."""

from runs.spec.money import dollars, parse_money
from runs.spec.until import parse_count


class Dollars(float):
    """A budget in money. One in tokens is a plain whole number."""


type Budget = int | Dollars


def parse_budget(value: object) -> Budget | None:
    if value is None or isinstance(value, Dollars):
        return value
    text = str(value).strip()
    return Dollars(parse_money(text)) if "$" in text else parse_count(text)


def in_units_of(budget: Budget, amount: float) -> str:
    return dollars(amount) if isinstance(budget, Dollars) else f"{amount:,.0f} tokens"


def budget_fields(budget: Budget | None) -> dict[str, float | None]:
    """Returns a budget as rows and JSON hold it, with each unit in a field of its own."""
    if isinstance(budget, Dollars):
        return {"budget": None, "dollar_budget": float(budget)}
    return {"budget": budget, "dollar_budget": None}
