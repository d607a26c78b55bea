"""The clear cases and clear controls that each axis tells apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...records import HINDSIGHT_COLUMNS
from ...scores.sofa import ORGANS
from ...stats.ranking import enough_of_each
from ...wording import capital
from .profiles import ORGAN_COLUMNS

MOST_AXES = 24
_FAILING_FROM = {"respiration": 3, "liver": 2}
_HEALTHY_PLATELETS = 200
_TITLES = {
    "cardiovascular": "Circulation",
    "cns": "Brain",
    "renal": "Kidney",
    "shock": "Septic shock",
}
_NEVER_AXES = {*HINDSIGHT_COLUMNS, *ORGAN_COLUMNS, *ORGANS, "sofa_change", "patient_id"}
STAY_AXES = (*ORGANS, "infection", "sepsis", "shock")


@dataclass(frozen=True)
class Contrast:
    name: str
    column: str
    case: bool | int | float | str
    """The least SOFA points of a case, or the label's value for yes."""
    control: bool | int | float | str

    @property
    def title(self) -> str:
        return _TITLES.get(self.name, capital(self.name.replace("_", " ")))

    @property
    def rule(self) -> str:
        if self.name in ORGANS:
            return f"SOFA {self.case} or more against 0"
        if (self.case, self.control) == (1, 0):
            return "yes against no"
        sides = (
            side if isinstance(side, str) else f"{side:g}" for side in (self.case, self.control)
        )
        return " against ".join(sides)

    def observed(self, labels: pd.DataFrame) -> np.ndarray:
        """1 for a case, 0 for anyone else whose label is known."""
        if self.column not in labels:
            return np.full(len(labels), np.nan)
        label = labels[self.column]
        case = label >= self.case if self.name in ORGANS else label == self.case
        return np.where(label.isna(), np.nan, case)

    def sides(self, labels: pd.DataFrame) -> np.ndarray:
        """1 for a clear case, 0 for a clear control, NaN in between."""
        control = labels[self.column] == self.control
        if self.name == "coagulation" and "platelets" in labels:
            control &= ~(pd.to_numeric(labels.platelets, errors="coerce") <= _HEALTHY_PLATELETS)
        if self.name == "shock" and "sepsis" in labels and (labels.sepsis == 0).any():
            control &= labels.sepsis == 0
        return np.select([self.observed(labels) == 1, control], [1.0, 0.0], np.nan)


def possible_contrasts(labels: pd.DataFrame) -> dict[str, Contrast]:
    """Every contrast with enough patients on both sides, by name."""
    tried = [
        Contrast(organ, f"sofa_{organ}", points, 0)
        for organ in ORGANS
        if f"sofa_{organ}" in labels
        for points in (1, _FAILING_FROM.get(organ, 1))  # the sharper one wins if it can be made
    ]
    for column in labels.columns.difference(list(_NEVER_AXES), sort=False):
        values = sorted(labels[column].dropna().unique().tolist())
        if len(values) == 2:
            tried.append(Contrast(column, column, values[1], values[0]))
    return {one.name: one for one in tried if enough_of_each(one.sides(labels), FEWEST_PATIENTS)}


def chosen_axes(possible: dict[str, Contrast], wanted: Sequence[str]) -> list[Contrast]:
    names = [name.removeprefix("sofa_") if name in ORGAN_COLUMNS else name for name in wanted]
    for name in names:
        if name not in possible:
            raise MissingDataError(
                f"{name!r} cannot be an axis: it must be a yes/no label with at least "
                f"{FEWEST_PATIENTS} patients on each side. These can: {', '.join(possible)}."
            )
    names = names or [name for name in possible if name != "shock"] or list(possible)
    return [possible[name] for name in dict.fromkeys(names)][:MOST_AXES]
