"""How a variable's unit and digits are printed."""

import math

from .units import display_unit
from .variables import VARIABLES


def unit_text(unit: str) -> str:
    """A unit as it is printed; empty for a pure number."""
    if unit in ("points", "ratio", "fraction", "pH"):
        return ""
    return unit.replace("10^3", "×10³").replace("10^9", "×10⁹").replace("mcg", "µg")


def with_unit(digits: str, unit: str) -> str:
    return f"{digits} {unit_text(unit)}".strip()


def shown_decimals(variable: str, si: bool) -> int:
    """As many digits as the standard unit shows: 1.2 mg/dL is 106 µmol/L."""
    _, factor = display_unit(variable, si)
    return max(0, VARIABLES[variable].decimals - round(math.log10(factor)))
