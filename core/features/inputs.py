"""Which recorded variables some features are made of."""

from collections.abc import Iterable

from ..concepts.variables import VARIABLES
from .own import OwnFeatures

_MADE_OF = {
    "pf_ratio": ("pao2", "fio2"),
    "shock_index": ("heart_rate", "sbp"),
    "bun_creatinine": ("bun", "creatinine"),
    **dict.fromkeys(("urine_6h", "urine_24h"), ("urine",)),
    **dict.fromkeys(("ventilated", "breathing_support"), ("ventilation",)),
    # A unit that uses no other vasopressor lacks nothing.
    **dict.fromkeys(("vasopressor", "on_vasopressor"), ("norepinephrine",)),
}


def variables_behind(features: Iterable[str], own: OwnFeatures = ()) -> list[str]:
    """Each once, in order. A fact of the stay, such as age, is no variable."""
    parts = (part for name in features for part in _MADE_OF.get(name, (name,)))
    variables = {*VARIABLES, *(one.name for one in own if one.kind == "variable")}
    return [name for name in dict.fromkeys(parts) if name in variables]
