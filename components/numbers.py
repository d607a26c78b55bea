"""The one way to write a measurement and an estimate. Pages take plain numbers from here too."""

from dash import html

from core.concepts.printing import shown_decimals, unit_text
from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES
from core.features.catalogue import FEATURES
from core.stats.estimate import Estimate, estimate_parts
from core.stats.estimate import estimate_text as estimate_text
from core.wording import MISSING, number
from core.wording import percent as percent


def shown_unit(name: str, si: bool = False) -> tuple[str, float]:
    """The printed unit of a variable or feature, and the factor from its standard unit."""
    variable = _printed_as(name)
    unit, factor = display_unit(variable, si) if variable else (FEATURES[name].unit, 1.0)
    return unit_text(unit), factor


def titled(name: str, si: bool = False, label: str = "") -> str:
    """For an axis or a column: `Creatinine (µmol/L)`. `label` replaces the catalogue's."""
    label, unit = label or (VARIABLES.get(name) or FEATURES[name]).label, shown_unit(name, si)[0]
    return f"{label} ({unit})" if unit else label


def measurement(name: str, value: float, si: bool, comparator: int = 0) -> str:
    """A variable's or feature's stored value in the chosen units, such as `106 µmol/L`."""
    (unit, factor), variable = shown_unit(name, si), _printed_as(name)
    decimals = shown_decimals(variable, si) if variable else FEATURES[name].decimals
    digits = number(value * factor, decimals)
    if digits == MISSING:
        return "not measured"
    return f"{('', '>', '<')[comparator]}{digits} {unit}".strip()


def duration(hours: float) -> str:
    """`40 min`, `5.5 h`, `14 h` or `3.2 days`."""
    if hours < 1:
        return f"{hours * 60:.0f} min"
    if hours < 72:
        return f"{round(hours, 1 if hours < 10 else 0):g} h"
    return f"{round(hours / 24, 1):g} days"


def estimate(found: Estimate, percent: bool = False) -> html.Span:
    """The value in bold, then its 95% interval and its n."""
    value, interval = estimate_parts(found, 2, percent, "")
    basis = f"95% CI {interval[1:-1]}, " if interval else ""
    return html.Span(
        [html.Strong(value), " ", html.Span(f"({basis}n = {found.n:,})", className="interval")],
        className="estimate",
    )


def _printed_as(name: str) -> str | None:
    return name if name in VARIABLES else FEATURES[name].variable
