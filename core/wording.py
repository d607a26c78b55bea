"""The one way to write a number, a share and a count, in a sentence of the core or on a page."""

import math
from decimal import Decimal

MISSING = "–"
_FLOAT_ERROR = 1e-7


def number(value: float | None, decimals: int = 0, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "−")


def decimals_for(*values: float) -> int:
    """Where no precision is known: enough to show up to three digits of each."""
    rounded = (Decimal(f"{value:.3g}") for value in values if math.isfinite(value))
    return max([0, *(-int(value.as_tuple().exponent) for value in rounded)])


def percent(share: float | None, decimals: int = 0) -> str:
    """`23%`. Rounding never makes it none or all: those read `<1%` and `>99%`."""
    if share is None or not math.isfinite(share):
        return MISSING
    value, step = 100 * share, 10.0**-decimals
    if _FLOAT_ERROR < value <= step / 2:
        return f"<{number(step, decimals)}%"
    if _FLOAT_ERROR < 100 - value <= step / 2:
        return f">{number(100 - step, decimals)}%"
    return f"{number(value, decimals)}%"


def counted(count: int, noun: str) -> str:
    """`1 stay` or `1,200 stays`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: list[str], last: str = "and") -> str:
    """`a, b and c`."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def since(anchor: str, unit: str = "Hours") -> str:
    """`Hours since sepsis onset`, for an axis or a column."""
    return f"{unit} since {anchor}"


def counts_from(anchor: str) -> str:
    return f"Hours and days count from {anchor}."


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "MAP" or "SpO2" further on as they are."""
    return text[:1].upper() + text[1:]
