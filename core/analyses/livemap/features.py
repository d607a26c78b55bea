"""The features of the catalogue that a map can be made of, and those that it adds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import AtlasError
from ...features.catalogue import FEATURES, MEASUREMENTS, OTHER, Feature, yes_or_no
from ...features.own import OwnFeatures, named
from ...scores.hourly import Hourly
from ...scores.treatment import least_norepinephrine_equivalent
from .pathogens import FLAGS, pathogen_flag

SYSTEMS = ("cns", "respiration", "cardiovascular", "renal", "liver", "coagulation", OTHER)
"""The map's sectors, clockwise from the top. Organs that often fail together are neighbours."""
SECTOR = 360 / len(SYSTEMS)
"""In degrees."""
KINDS = ("continuous", "discrete", "pathogen")

DEFAULT_FEATURES = (
    "gcs",
    *("pf_ratio", "spo2", "fio2", "resp_rate", "paco2", "ventilated"),
    *("heart_rate", "map", "sbp", "lactate", "vasopressor"),
    *("creatinine", "bun", "urine_24h", "bicarbonate", "potassium"),
    *("bilirubin", "ast", "albumin"),
    *("platelets", "inr"),
    *("temperature", "wbc", "ph", "sodium", "glucose", "hematocrit"),
)
"""SOFA's own inputs, and the routine vitals, labs and supports that describe the same organs."""

_DERIVED = (
    *("pf_ratio", "urine_24h", "vasopressor", "ventilation", "ventilated"),
    *("dialysis", "sedated", "ecmo", "age", "sex"),
)
"""No SOFA score is among them, since the search predicts it."""
_DAILY_EXTREMES = (
    *("heart_rate", "sbp", "map", "resp_rate", "spo2", "temperature", "ph", "lactate"),
    *("platelets", "wbc", "creatinine", "bicarbonate", "glucose"),
)


def feature(name: str, own: OwnFeatures = ()) -> Feature:
    """Look up a feature of the map.

    Parameters
    ----------
    name
        One of the catalogue (`lactate`), a 24 h extreme (`lowest_map`), or a flag and an organism
        (`present:escherichia coli`).
    own
        A study's own features, among which it may also be.

    Returns
    -------
    Its label, unit, organ and hourly values. Any other name raises `AtlasError`.
    """
    if found := named(own, name):
        return found.feature
    if name in MAP_FEATURES:
        return MAP_FEATURES[name]
    if not is_built_in(name):
        raise AtlasError(f"The live map has no feature named {name!r}.")
    flag, _, organism = name.partition(":")
    values = partial(pathogen_flag, flag=flag, organism=organism)
    return yes_or_no(name, f"{organism.capitalize()} {FLAGS[flag]}", OTHER, values)


def is_built_in(name: str) -> bool:
    flag, _, organism = name.partition(":")
    return name in MAP_FEATURES or (flag in FLAGS and bool(organism))


def kind(one: Feature) -> str:
    """One of `KINDS`."""
    return "pathogen" if ":" in one.name else "discrete" if one.discrete else "continuous"


def feature_values(
    hourly: Hourly, features: Sequence[Feature], rows: np.ndarray | slice
) -> np.ndarray:
    """A row for each of `rows` and a column a feature, in recorded units; NaN when not measured."""
    return np.array([one.values(hourly)[rows] for one in features], float).T


def log_skewed(values: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """The same table, with its skewed columns as logarithms."""
    result = values.copy(order="K")
    for column, one in enumerate(features):
        if (shift := one.log_shift) is not None:
            result[:, column] = np.log(np.maximum(values[:, column], 0) + shift)
    return result


def usual_ranges(features: Sequence[Feature]) -> np.ndarray:
    """A row of low ends and a row of high ends, in recorded units; NaN where there is none."""
    return np.array([one.usual for one in features], float).T


def system_membership(features: Sequence[Feature]) -> np.ndarray:
    """A row a feature, with 1 in its system's column."""
    return np.eye(len(SYSTEMS))[[SYSTEMS.index(one.organ) for one in features]]


def _extreme(base: Feature, end: str) -> Feature:
    return replace(
        base,
        name=f"{end}_{base.name}",
        label=f"{base.label} (24 h {end})",
        values=lambda hourly: getattr(hourly, end)(base.name, 24),
    )


MAP_FEATURES = {
    one.name: one
    for one in (
        *(FEATURES[name] for name in (*MEASUREMENTS, *_DERIVED) if name != "gas_fio2"),
        replace(FEATURES["vasopressor"], values=least_norepinephrine_equivalent),
        *(_extreme(FEATURES[n], end) for n in _DAILY_EXTREMES for end in ("lowest", "highest")),
    )
}
