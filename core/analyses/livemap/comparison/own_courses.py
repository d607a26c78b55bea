"""The course of a study's own variables in each group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....concepts.own import HOLDS
from ....features.own import OwnFeature, own_features
from ....records import Cohort
from ....stats.estimate import Estimate
from ....stats.verdict import p_text
from .design import FEWEST_PATIENTS, Design
from .follow_up import win_probability
from .outcome import ALPHA

MOST_BY_DEFAULT = 6


@dataclass(frozen=True, eq=False)
class Course:
    """Of the patients who were measured. Death is not ranked: no end is known to be ill."""

    variable: OwnFeature
    by_day: pd.DataFrame
    """group, day, median, low and high (the quartiles), n. Day 0 is the last value by hour 0."""
    measured: tuple[int, int]
    """The patients of each group with a value after hour 0."""
    lower_probability: Estimate
    """How often a patient of the second group has the lower median of their daily values."""
    p_value: float
    """Mann-Whitney's, times the number of variables followed (Bonferroni). NaN with too few."""
    lower: int | None
    """The group with lower values, when the test and the interval both say so."""


def courses(
    cohort: Cohort, group: np.ndarray, weights: np.ndarray, design: Design, days: int
) -> tuple[Course, ...]:
    from scipy.stats import mannwhitneyu

    names = design.own_variables or list(cohort.own.variables)[:MOST_BY_DEFAULT]
    found, variables = [], own_features(cohort, names, facts=False)
    for one in variables:
        daily = _daily(cohort, one.name, days)
        daily["group"] = group[daily.stay]
        values = daily.groupby(["group", "day"]).value
        quartiles = {"low": values.quantile(0.25), "high": values.quantile(0.75)}
        by_day = pd.DataFrame({"median": values.median(), **quartiles, "n": values.size()})
        medians = daily[daily.day > 0].groupby("stay").value.median()
        level = medians.reindex(range(len(cohort))).to_numpy()
        first, second = (level[(group == number) & ~np.isnan(level)] for number in (0, 1))
        chance, p_value = Estimate.bare(), np.nan
        if min(len(first), len(second)) >= FEWEST_PATIENTS:
            chance = win_probability(level, group, weights)
            p_value = float(np.fmin(1, mannwhitneyu(first, second).pvalue * len(variables)))
        clear = p_value < ALPHA and not chance.low <= 0.5 <= chance.high
        lower = int(chance.value > 0.5) if clear else None
        sizes = len(first), len(second)
        found.append(Course(one, by_day.reset_index(), sizes, chance, p_value, lower))
    return tuple(found)


def findings(followed: tuple[Course, ...], design: Design) -> str:
    """A sentence to add to the verdict; empty unless some variable clearly differs."""
    names = [group.name for group in design.groups]
    clear = [
        f"{one.variable.label} was lower in “{names[one.lower]}” ({p_text(one.p_value)})"
        for one in followed
        if one.lower is not None
    ]
    return f" Among the patients measured, {'; '.join(clear)}." if clear else ""


def _daily(cohort: Cohort, name: str, days: int) -> pd.DataFrame:
    """stay, day, value: each day's last reading. None is carried into a later day."""
    rows = cohort.events[(cohort.events.variable == name) & cohort.events.value.notna()]
    rows = rows.take(np.lexsort((rows.value.abs(), rows.time)))  # at one moment, the most extreme
    stay = rows.stay_id.cat.codes.to_numpy()
    hours = (rows.time.to_numpy() - np.asarray(cohort.starts)[stay]) / np.timedelta64(1, "h")
    day = np.ceil(hours / 24).clip(0).astype(int)
    daily = pd.DataFrame({"stay": stay, "day": day, "value": rows.value.to_numpy()})
    return daily[(hours >= -HOLDS) & (day <= days)].drop_duplicates(["stay", "day"], keep="last")
