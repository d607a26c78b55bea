"""A family's outcome in a clinician's words."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from core.analyses.family import HORIZON_WORDS, Family, Model
from core.concepts.variables import VARIABLES
from core.features.catalogue import FEATURES
from core.features.summaries import feature_label, feature_unit

from ..downloads import STAY
from ..numbers import number, percent, shown_unit, unit_text

Row: TypeAlias = pd.Series | Mapping[str, Any]
"""One row of `predict`."""

METHOD = (
    "For each organ, infection and sepsis, a small panel of measurements is chosen: a differential "
    "test (q < 0.1), then SHAP importance over 100 class-balanced bootstraps. Each panel's "
    "calibrated probability is one axis. The risk of death, the expected SOFA change and, for a "
    "stay, the present SOFA points are further axes.",
    "A family is the nearest patients on those axes, among others at the same hour of their stay, "
    "from what was known by then. A patient is never in their own family, and is placed by models "
    "that never saw them. The map is only a picture: families are not found on it.",
    "The interval is Wilson's, for the count. The estimate draws the count toward the death rate "
    "that the whole cohort shows for patients at the members' risk. For a patient who is sicker "
    "than nearly all in the database it is only a lower limit.",
    "A family shows what happened under the care its members got. It is no verdict on this "
    "patient, and no ground for limiting treatment. After Scott et al., 2024.",
)


def estimate_parts(row: Row) -> tuple[str, str]:
    """The risk and its range. Both are empty where there is no estimate that may be shown."""
    if pd.isna(row["mortality"]) or row["doubted"]:
        return "", ""
    low, high = (percent(row[f"mortality_{end}"]) for end in ("low", "high"))
    spread = "or more" if row["beyond_database"] else f"{low.removesuffix('%')}–{high}"
    return percent(row["mortality"]), spread


def estimate_words(row: Row) -> str:
    """`15% (8–37%)`, `15% or more`, or empty."""
    risk, spread = estimate_parts(row)
    return risk and (f"{risk} {spread}" if row["beyond_database"] else f"{risk} ({spread})")


def outcome_sentence(row: Row) -> str:
    """It leads with the estimate: the bare count is too unsteady to follow a patient by."""
    if not row["horizon"]:
        return f"The {row['family_size']} most alike are shown. The labels hold no survival."
    if not (estimate := estimate_words(row)):
        return f"The {row['family_size']:.0f} patients most alike cannot tell this patient's risk."
    return (
        f"Estimated risk of death {HORIZON_WORDS[row['horizon']]}: {estimate}. "
        f"{row['deaths']:.0f} of the {row['family_size']:.0f} patients most alike died."
    )


def change_sentence(row: pd.Series, stays: bool, average: str = "median") -> str:
    if pd.isna(row.sofa_change):
        return ""
    points = (
        f"{number(row.sofa_change, 1 if row.sofa_change % 1 else 0, signed=bool(row.sofa_change))}"
    )
    if not stays:
        return f"Their {average} SOFA change was {points} (n = {row.sofa_change_n})."
    died = f"; {row.deaths_within_a_day} died first" if row.deaths_within_a_day else ""
    opening = f"Their {average} SOFA change"
    if row.sofa_change_from_hour != row.compared_at_hour:
        opening = (
            "Records stop too soon to follow them. For those alike at hour "
            f"{row.sofa_change_from_hour}, the {average} SOFA change"
        )
    return f"{opening} over the next 24 h was {points} (n = {row.sofa_change_n}{died})."


def id_header(model: Model) -> str:
    return STAY if model.of_stays else "Sample"


def whose(family: Family) -> str:
    """For a saved image: `Stay 12, hour 8`."""
    who = f"{id_header(family.model)} {family.summary.id}"
    return f"{who}, hour {family.hour}" if family.model.of_stays else who


def at_hour(model: Model) -> str:
    """When the database's groups are taken, to follow a noun. Empty for samples."""
    return f" at hour {model.peers_at().hour}" if model.of_stays else ""


def shown_as(model: Model, feature: str, si: bool) -> tuple[str, float]:
    """A feature's title with its unit, and the factor that turns stored values into that unit."""
    if not model.of_stays:
        return feature, 1.0
    subject = feature.partition(":")[0]
    described = VARIABLES.get(subject) or FEATURES.get(subject)
    unit, factor = unit_text(feature_unit(feature, model.own)), 1.0
    if described and feature_unit(feature, model.own) == described.unit:
        unit, factor = shown_unit(subject, si)
    return feature_label(feature, model.own) + (f" ({unit})" if unit else ""), factor


def digits(value: float) -> str:
    """About three that matter, whatever the scale."""
    size = abs(value)
    return number(value, 0 if size >= 100 or value % 1 == 0 else 1 if size >= 10 else 2)


def quartiles(lower: float, median: float, upper: float) -> str:
    return f"{digits(median)} ({digits(lower)} to {digits(upper)})"
