"""What is monitored each hour, and the days of therapy, as known at that hour."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...concepts.variables import VARIABLES
from ...features.batches import stay_batches
from ...features.catalogue import FEATURES, GCS_PARTS, MEASUREMENTS, OTHER, Feature
from ...features.own import OwnFeatures, named
from ...scores.antibiotics import antibiotic_days
from ...scores.hourly import Hourly, as_known, over_whole_stay
from ...scores.treatment import NOREPINEPHRINE_PER_UNIT

Values = dict[str, np.ndarray]
"""One value an hour for each column; NaN is absent."""

ANY_DRUG = "any antibiotic"
"""The column of therapy that counts the days on any drug."""
_VOLUME_HOURS = 6
_LONGEST_PAUSE_HOURS = 24
_GROUPS = ("vital", "neuro", "support", "vasoactive", "fluid", "gas", "lab")
_PARTS_OF_OTHERS = (*GCS_PARTS, "gas_fio2")
_MADE_FROM = {"gcs": {"gcs", "gcs_motor"}, "norepinephrine": set(NOREPINEPHRINE_PER_UNIT)}


def _running_dose(hourly: Hourly) -> np.ndarray:
    """No vasopressor is absent, and not a very low dose."""
    dose = FEATURES["vasopressor"].values(hourly)
    return np.where(dose > 0, dose, np.nan)


def _recent_volume(name: str) -> Feature:
    label, unit = f"{VARIABLES[name].label} in {_VOLUME_HOURS} h", VARIABLES[name].unit
    return Feature(name, label, OTHER, lambda hourly: hourly.total(name, _VOLUME_HOURS), unit, name)


_OFFERED = {name: FEATURES[name] for name in MEASUREMENTS if name not in _PARTS_OF_OTHERS} | {
    "norepinephrine": replace(FEATURES["vasopressor"], values=_running_dose),
    "urine": _recent_volume("urine"),
    "iv_fluid": _recent_volume("iv_fluid"),
}
PARAMETERS = {
    name: feature
    for group in _GROUPS
    for name, feature in _OFFERED.items()
    if VARIABLES[name].group == group
}
"""What is monitored. Each is under the name of the variable whose unit and group it has."""


def label_of(name: str, own: OwnFeatures = ()) -> str:
    return (named(own, name) or PARAMETERS[name]).label


def group_of(name: str) -> str:
    return VARIABLES[name].group if name in PARAMETERS else "own"


def monitored(variables: frozenset[str]) -> list[str]:
    return [name for name in PARAMETERS if variables & _MADE_FROM.get(name, {name})]


def monitoring_values(hourly: Hourly, own: OwnFeatures = ()) -> Values:
    """`hourly` is as known. A large cohort goes in batches, whose working is freed as they end."""
    read = {name: PARAMETERS[name].values for name in monitored(hourly.cohort.variables)}
    read |= {one.name: one.values for one in own if one.is_in(hourly.cohort)}
    parts = [
        {name: values(batch) for name, values in read.items()}
        for batch in map(as_known, stay_batches(hourly.cohort))
    ]
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in read}


def therapy_values(hourly: Hourly) -> Values:
    """The day of therapy overall, then that of each drug; empty when none was ever given."""
    days = antibiotic_days(hourly)
    if not days.shape[1]:
        return {}
    columns = {ANY_DRUG: _days_on_any(hourly)}
    columns |= {drug: days[drug].to_numpy() for drug in days.columns}
    return {name: np.where(day > 0, day, np.nan).astype("float32") for name, day in columns.items()}


@over_whole_stay
def _days_on_any(hourly: Hourly) -> np.ndarray:
    """Consecutive days on any drug: a change of drug, with a pause of under a day, goes on."""
    longest = antibiotic_days(hourly).to_numpy().max(axis=1, initial=0)
    treated = np.flatnonzero(longest)
    stay, hour = hourly.stay[treated], hourly.hour[treated]
    opens = (np.diff(stay, prepend=-1) != 0) | (np.diff(hour, prepend=0) > _LONGEST_PAUSE_HOURS)
    latest_start = pd.Series(hour - 24 * (longest[treated].astype("int64") - 1))
    began = latest_start.groupby(np.cumsum(opens)).cummin().to_numpy()
    days = np.zeros(len(longest), "int64")
    days[treated] = (hour - began) // 24 + 1
    return days
