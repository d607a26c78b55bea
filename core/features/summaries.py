"""The stay so far as one row of numbers an hour, for models. Missing stays missing.

A feature is named `subject:summary`, such as `lactate:highest`. Its value depends only on its own
stay, and only on what the hourly view knew by that hour.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..scores.hourly import Hourly, over_whole_stay
from ..scores.sofa import ORGANS
from .catalogue import FEATURES
from .own import OwnFeature, OwnFeatures, named

FEWEST_IN_WARD = 30
MOST_WARDS = 12

SUMMARY_WORDS = {
    "now": "",
    "first": "first",
    "change": "change since the first",
    "change_24h": "24 h change",
    "lowest": "lowest",
    "highest": "highest",
    "mean": "mean of the stay",
    "mean_6h": "6 h mean",
    "mean_24h": "24 h mean",
    "lowest_12h": "12 h lowest",
    "highest_12h": "12 h highest",
    "spread_24h": "24 h spread",
    "trend": "6 h mean less the stay's",
    "count_24h": "readings in 24 h",
    "rate_6h": "hourly over 6 h",
    "rate_24h": "hourly over 24 h",
    "rate": "hourly over the stay",
    "share": "share of the stay",
}
_OF_SLOW = ("now", "first", "change", "change_24h", "lowest", "highest", "count_24h")
_OF_FREQUENT = (
    *("now", "first", "lowest", "highest", "mean", "mean_6h", "mean_24h"),
    *("lowest_12h", "highest_12h", "spread_24h", "trend", "count_24h"),
)
_OF_DERIVED = ("now", "change", "change_24h", "lowest", "highest", "mean")
_FREQUENT = {"gcs", "fio2", "ph", "pao2", "paco2", "glucose"}
_STATES = {"ventilation": "invasive", "sedated": "yes", "dialysis": "yes", "treatment_limit": "yes"}
_VOLUMES = ("urine", "iv_fluid")
_DERIVED = ("sofa", "pf_ratio", "shock_index", "bun_creatinine", "vasopressor")
_PRESENT_ONLY = ("hour", "age", "male", "fluid_balance", *(f"sofa_{organ}" for organ in ORGANS))


def feature_names(hourly: Hourly, own: OwnFeatures = ()) -> list[str]:
    """Every feature that this cohort's built-in variables, and those of its own, can fill."""
    summaries: dict[str, Sequence[str]] = dict.fromkeys(_PRESENT_ONLY, ("now",))
    summaries |= dict.fromkeys(_DERIVED, _OF_DERIVED)
    for name, variable in VARIABLES.items():
        if name not in hourly.cohort.variables:
            continue
        if name in _STATES:
            summaries[name] = ("now", "share")
        elif name in _VOLUMES:
            summaries[name] = ("rate_6h", "rate_24h", "rate", "count_24h")
        elif name in _FREQUENT:
            summaries[name] = (*_OF_FREQUENT, "change_24h")
        elif variable.group == "body":
            summaries[name] = ("now", "change")
        elif variable.kind == "measurement":
            summaries[name] = _OF_FREQUENT if variable.group == "vital" else _OF_SLOW
    for one in own:
        subjects = [f"{one.name}={at}" for at in range(len(one.levels))] or [one.name]
        summaries |= dict.fromkeys(subjects, _OF_SLOW if one.kind == "variable" else ("now",))
    wards = hourly.cohort.stays.ward.value_counts()
    summaries["ward"] = sorted(wards.index[wards >= FEWEST_IN_WARD][:MOST_WARDS])
    return [f"{subject}:{summary}" for subject, kinds in summaries.items() for summary in kinds]


def stay_features(
    hourly: Hourly,
    rows: np.ndarray | None = None,
    names: Sequence[str] | None = None,
    own: OwnFeatures = (),
) -> pd.DataFrame:
    """Those features at those row numbers, as float32. Give a model's `names` for a new cohort."""
    rows = np.arange(len(hourly)) if rows is None else rows
    names = feature_names(hourly, own) if names is None else names
    table = np.empty((len(names), len(rows)), "float32")
    for place, name in enumerate(names):
        subject, _, summary = name.partition(":")
        if mine := own_behind(name, own):
            table[place] = _of_own(hourly, mine, subject, summary)[rows]
        else:
            table[place] = _feature(hourly, subject, summary)[rows]
    return pd.DataFrame(table.T, columns=list(names), copy=False)


def own_behind(name: str, own: OwnFeatures) -> OwnFeature | None:
    """The study's own feature of which this is a summary, or a level as in `phenotype=0:now`."""
    return named(own, name.partition(":")[0].partition("=")[0])


def feature_label(name: str, own: OwnFeatures = ()) -> str:
    subject, _, summary = name.partition(":")
    if subject == "ward":
        return f"In {summary}"
    words = SUMMARY_WORDS[summary]
    return _label_and_unit(subject, own)[0] + (f", {words}" if words else "")


def feature_unit(name: str, own: OwnFeatures = ()) -> str:
    subject, _, summary = name.partition(":")
    if subject == "ward" or summary in ("count_24h", "share"):
        return ""
    return _label_and_unit(subject, own)[1] + ("/h" if summary.startswith("rate") else "")


def _label_and_unit(subject: str, own: OwnFeatures) -> tuple[str, str]:
    mine, level = own_behind(subject, own), subject.partition("=")[2]
    if mine and level:
        return f"{mine.label}: {mine.levels[int(level)]}", ""
    described = mine or VARIABLES.get(subject) or FEATURES[subject]
    return described.label, described.unit


def _of_own(hourly: Hourly, one: OwnFeature, subject: str, summary: str) -> np.ndarray:
    if one.kind == "variable" and one.is_in(hourly.cohort):
        return _feature(hourly, one.name, summary)
    values, level = one.values(hourly), subject.partition("=")[2]
    return np.where(np.isnan(values), np.nan, values == int(level)) if level else values


@over_whole_stay
def _feature(hourly: Hourly, subject: str, summary: str) -> np.ndarray:
    if subject == "ward":
        return (hourly.cohort.stays.ward == summary).to_numpy(float)[hourly.stay]
    if subject not in VARIABLES and subject not in hourly.cohort.own.variables:
        return _of_series(hourly, FEATURES[subject].values(hourly), summary)
    if subject in _STATES:
        series = np.asarray(hourly.state(subject) == _STATES[subject], float)
        return _of_series(hourly, series, "mean" if summary == "share" else summary)
    if subject not in hourly.cohort.variables:
        return np.full(len(hourly), 0 if summary == "count_24h" else np.nan)
    return _of_readings(hourly, subject, summary)


def _of_readings(hourly: Hourly, name: str, summary: str) -> np.ndarray:
    kind, _, window = summary.partition("_")
    hours = int(window[:-1]) if window else None
    if kind in ("now", "first", "change"):
        return _of_series(hourly, hourly.last(name), summary)
    if kind == "trend":
        return hourly.mean(name, 6) - hourly.mean(name, None)
    if kind == "rate":
        return hourly.total(name, hours) / np.clip(hourly.hour, 1, hours)
    return getattr(hourly, kind)(name, hours)


def _of_series(hourly: Hourly, series: np.ndarray, summary: str) -> np.ndarray:
    """A summary of one value an hour, over the stay so far."""
    if summary == "now":
        return series
    if summary == "change_24h":
        earlier = np.maximum(np.arange(len(series)) - 24, hourly.first_rows[hourly.stay])
        return series - series[earlier]
    known = ~np.isnan(series)
    if summary in ("first", "change"):
        rows = np.arange(len(series))
        first = np.minimum.reduceat(np.where(known, rows, len(rows)), hourly.first_rows)[
            hourly.stay
        ]
        value = np.where(first <= rows, np.append(series, np.nan)[first], np.nan)
        return value if summary == "first" else series - value
    if summary == "mean":
        parts = pd.DataFrame({"total": np.nan_to_num(series), "count": known * 1.0})
        total, count = parts.groupby(hourly.stay).cumsum().to_numpy().T
        return total / np.where(count > 0, count, np.nan)
    sign = 1 if summary == "highest" else -1
    best = pd.Series(np.where(known, sign * series, -np.inf)).groupby(hourly.stay).cummax()
    return np.where(np.isinf(best), np.nan, sign * best.to_numpy())
