"""What models cost. The list is the `genai-prices` package's, as installed: nothing is fetched."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from boards.usage import COST_DIGITS
from runs.members.endpoints import address_of, is_loopback, split_name
from runs.spec.members import ModelChoice

MILLION = 1_000_000
_SAMPLE_TOKENS = 1_000
"""Few enough to fall in a list's lowest tier."""


@dataclass(frozen=True, slots=True)
class Price:
    input: float
    """Dollars for a million tokens."""
    output: float
    listed: Callable[[int, int, int], float] | None = None
    """The list's own sum, which knows of tiers and of cached tokens."""

    def of(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        """Returns the dollars for one call."""
        if self.listed:
            return round(self.listed(input_tokens, output_tokens, cached_tokens), COST_DIGITS)
        return round((input_tokens * self.input + output_tokens * self.output) / MILLION, COST_DIGITS)


def price_of(choice: ModelChoice) -> Price | None:
    """Returns the price of a model whose operator's name has been resolved, or None if it is not known.

    A name alone proves nothing: the same open model is free on one server and charged for on another.
    """
    if choice.price:
        return Price(choice.price.input, choice.price.output)
    provider, model = split_name(choice.model)
    if provider:
        return listed_price(model, provider.company, None)
    if choice.base_url and not is_loopback(choice.base_url):
        return listed_price(model, None, address_of(choice))
    return None


@lru_cache(maxsize=256)
def listed_price(model: str, company: str | None, url: str | None) -> Price | None:
    from genai_prices import Usage, calc_price

    def listed(input_tokens: int, output_tokens: int, cached_tokens: int) -> float:
        cached_tokens = min(cached_tokens, input_tokens)
        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached_tokens)
        if company:
            return float(calc_price(usage, model, provider_id=company).total_price)
        return float(calc_price(usage, model, provider_api_url=url).total_price)

    try:
        samples = (listed(_SAMPLE_TOKENS, 0, 0), listed(0, _SAMPLE_TOKENS, 0))
    except LookupError:
        return None
    input_price, output_price = (round(cost * MILLION / _SAMPLE_TOKENS, 6) for cost in samples)
    return Price(input_price, output_price, listed)
