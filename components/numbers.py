"""The one way to write a measurement and an estimate. Pages take plain numbers from here too."""

import math

from dash import html

from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES
from core.features.catalogue import FEATURES
from core.stats.estimate import Estimate
from core.wording import MISSING, number, percent


def shown_unit(name: str, si: bool = False) -> tuple[str, float]:
    """The printed unit of a variable or feature, and the factor from its standard unit."""
    variable = name if name in VARIABLES else FEATURES[name].variable
    unit, factor = display_unit(variable, si) if variable else (FEATURES[name].unit, 1.0)
    return unit_text(unit), factor


def titled(name: str, si: bool = False, label: str = "") -> str:
    """For an axis or a column: `Creatinine (µmol/L)`. `label` replaces the catalogue's."""
    label, unit = label or (VARIABLES.get(name) or FEATURES[name]).label, shown_unit(name, si)[0]
    return f"{label} ({unit})" if unit else label


def shown_decimals(variable: str, si: bool) -> int:
    """As many digits as the standard unit shows: 1.2 mg/dL is 106 µmol/L."""
    _, factor = display_unit(variable, si)
    return max(0, VARIABLES[variable].decimals - round(math.log10(factor)))


def measurement(variable: str, value: float, si: bool, comparator: int = 0) -> str:
    """A stored value in the chosen units, such as `106 µmol/L`."""
    unit, factor = shown_unit(variable, si)
    digits = number(value * factor, shown_decimals(variable, si))
    if digits == MISSING:
        return "not measured"
    return f"{('', '>', '<')[comparator]}{digits} {unit}".strip()


def unit_text(unit: str) -> str:
    """A unit as it is printed; empty for a pure number."""
    if unit in ("points", "ratio", "fraction", "pH"):
        return ""
    return unit.replace("10^3", "×10³").replace("10^9", "×10⁹").replace("mcg", "µg")


def duration(hours: float) -> str:
    """`40 min`, `5.5 h`, `14 h` or `3.2 days`."""
    if hours < 1:
        return f"{hours * 60:.0f} min"
    if hours < 72:
        return f"{round(hours, 1 if hours < 10 else 0):g} h"
    return f"{round(hours / 24, 1):g} days"


def estimate_text(found: Estimate, decimals: int = 2, percent: bool = False, unit: str = "") -> str:
    """`0.81 (0.78 to 0.84)` or `23% (18 to 29%)`. A percentage has two decimals fewer."""
    return " ".join(filter(None, _estimate_parts(found, decimals, percent, unit)))


def estimate(found: Estimate, percent: bool = False) -> html.Span:
    """The value in bold, then its 95% interval and its n."""
    value, interval = _estimate_parts(found, 2, percent, "")
    basis = f"95% CI {interval[1:-1]}, " if interval else ""
    return html.Span(
        [html.Strong(value), " ", html.Span(f"({basis}n = {found.n:,})", className="interval")],
        className="estimate",
    )


def _estimate_parts(found: Estimate, decimals: int, share: bool, unit: str) -> tuple[str, str]:
    if not math.isfinite(found.value):
        return "not estimable", ""
    numbers = (found.value, found.low, found.high)
    if share:
        value, low, high = (percent(x, max(0, decimals - 2)) for x in numbers)
    else:
        value, low, high = (number(x, decimals) for x in numbers)
    interval = "" if MISSING in (low, high) else f"({low.removesuffix('%')} to {high})"
    return f"{value} {unit}".strip(), interval
