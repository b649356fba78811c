"""Amounts of money, as people write and read them."""

import re

MOST_DOLLARS = 10**9

_AMOUNT = re.compile(r"\$\s*([0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{0,10})(\.[0-9]{1,9})?")


def parse_money(text: str) -> float:
    """Returns the dollars in `$2`, `$0.50` or `$1,500`."""
    if match := _AMOUNT.fullmatch(text.strip()):
        amount = float(f"0{match[1].replace(',', '')}{match[2] or ''}")
        # To many writers, `$0,500` is half a dollar.
        if 0 < amount <= MOST_DOLLARS and not re.match("0.*,", match[1]):
            return amount
    raise ValueError(f"{text!r} is not an amount of money above zero; write it as in $2 or $0.50")


def dollars(amount: float) -> str:
    """Writes an amount to the cent, or to two figures when it is under ten cents."""
    if amount >= 0.1 or amount == 0:
        return f"${amount:,.2f}"
    first_figure = -int(f"{amount:.1e}".partition("e")[2])
    digits = f"{amount:.{first_figure + 1}f}"
    return f"${digits.rstrip('0').ljust(len('0.00'), '0')}"
