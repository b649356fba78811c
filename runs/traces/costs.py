"""What a traced model call cost: what its span says, or else the listed price."""

from typing import Any

from runs.members.endpoints import is_loopback
from runs.members.prices import Price, listed_price
from runs.traces.reading.steps import Step

# The GenAI conventions' names for companies, where they differ from the price list's.
_COMPANIES = {"gemini": "google", "gcp.gemini": "google", "mistral_ai": "mistral", "x_ai": "x-ai"}


def with_cost(step: Step) -> dict[str, Any]:
    """Returns the step's usage. It has no cost if that is not known."""
    usage = step.usage
    is_counted = "input_tokens" in usage and "output_tokens" in usage
    if "cost" in usage or not is_counted or (price := _price(step)) is None:
        return usage
    cost = price.of(usage["input_tokens"], usage["output_tokens"], usage.get("cached_tokens", 0))
    return {**usage, "cost": cost}


def _price(step: Step) -> Price | None:
    """The server's address comes first, as any server that speaks OpenAI's dialect is reported as OpenAI."""
    if not step.model:
        return None
    if step.server:
        return None if is_loopback(step.server) else listed_price(step.model, None, step.server)
    company = step.provider.lower()
    return listed_price(step.model, _COMPANIES.get(company, company), None) if company else None
