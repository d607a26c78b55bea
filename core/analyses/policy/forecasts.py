"""Death and length of stay, predicted at fixed hours from what was known by then."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...features.summaries import feature_names, stay_features
from ...outcomes import counted_deaths
from ...records import Cohort
from ...scores.antibiotic_readings import antibiotic_readings
from ...scores.covering import cover_sum
from ...scores.hourly import Hourly, as_known
from ...scores.readings import NEVER, Readings
from ...stats.calibration import Calibration
from ...stats.logistic import sigmoid
from ...stats.splits import still_in_unit
from .classifiers import BoostedDeath, BoostedStay, CalibratedSvm
from .infection import positive_cultures

THRESHOLD_DAYS = (4, 8, 12)
TARGETS = ("death", *(f"stay_over_{days}_days" for days in THRESHOLD_DAYS))
COLUMNS = tuple(f"{target}{model}" for model in ("", "_svm") for target in TARGETS)
"""The boosted model's probabilities, then the paper's SVM's."""
MOST_STAYS = 10_000
_EARLY_HOURS = 4
_PAPER_VARIABLES = ("temperature", "resp_rate", "wbc", "map", "lactate")
_PAPER_FEATURES = 2 * len(_PAPER_VARIABLES)


@dataclass(frozen=True, eq=False)
class Inputs:
    """One row a stay. `paper` ends with the two counts that only length of stay uses."""

    paper: np.ndarray
    everything: np.ndarray

    @classmethod
    def at(
        cls,
        cohort: Cohort,
        stay: np.ndarray,
        hour: np.ndarray,
        drugs: tuple[str, ...],
        names: tuple[str, ...],
    ) -> Inputs:
        """For each of those stay numbers, at its hour. Later records are cut off, for speed."""
        stays, place = np.unique(stay, return_inverse=True)
        early = cohort.select(cohort.stays.stay_id.iloc[stays]).known_after(hour.max(initial=0) + 1)
        hourly = as_known(early)
        rows = hourly.first_rows[place] + hour
        summaries = [
            summary(name, None)[rows]
            for name in _PAPER_VARIABLES
            for summary in (hourly.mean, hourly.spread)
        ]
        doses = antibiotic_readings(hourly)
        positive = sum(_so_far(hourly, found) for found in positive_cultures(hourly, "cultures"))
        given = _so_far(hourly, doses[hourly.says(doses.text, drugs)])
        counts = np.c_[positive, given][rows].astype("float32")
        everything = np.c_[stay_features(hourly, rows, names).to_numpy(), counts]
        return cls(np.column_stack([*summaries, counts]), everything)

    def __getitem__(self, rows: np.ndarray) -> Inputs:
        return Inputs(self.paper[rows], self.everything[rows])

    def for_svm(self, target: str) -> np.ndarray:
        return self.paper[:, :_PAPER_FEATURES] if target == "death" else self.paper


@dataclass(frozen=True, eq=False)
class Cases:
    """The stays still in the ICU at an hour, in random order, and what became of them."""

    hour: int
    drugs: tuple[str, ...]
    names: tuple[str, ...]
    stay: np.ndarray
    inputs: Inputs
    died: np.ndarray
    days: np.ndarray
    died_where: str

    @classmethod
    def of(cls, cohort: Cohort, hour: int, drugs: tuple[str, ...], seed: int = 0) -> Cases:
        hourly, stays = as_known(cohort), cohort.stays
        deaths, reached = counted_deaths(stays), hourly.hour[hourly.last_rows]
        present = still_in_unit(cohort, hour)
        labelled = ~np.isnan(deaths.died) | stays.stay_days.notna().to_numpy()
        order = np.random.default_rng(seed).permutation(np.flatnonzero(present & labelled))
        stay = order[:MOST_STAYS]
        names = tuple(feature_names(hourly))
        inputs = Inputs.at(cohort, stay, np.minimum(reached[stay], hour), drugs, names)
        labels = deaths.died[stay], stays.stay_days.to_numpy()[stay]
        return cls(hour, drugs, names, stay, inputs, *labels, deaths.where)

    def __getitem__(self, rows: np.ndarray) -> Cases:
        by_stay = ("stay", "inputs", "died", "days")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_stay})

    def outcome(self, target: str) -> np.ndarray:
        if target == "death":
            return self.died
        threshold = THRESHOLD_DAYS[TARGETS.index(target) - 1]
        return np.where(np.isnan(self.days), np.nan, self.days > threshold)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The models for one hour. Any that had too few cases to learn from is missing."""

    hour: int
    drugs: tuple[str, ...]
    names: tuple[str, ...]
    stays: int
    deaths: int
    died_where: str
    svms: dict[str, CalibratedSvm]
    death: BoostedDeath | None
    stay: BoostedStay | None
    calibrations: dict[str, Calibration]

    @classmethod
    def fit(cls, cases: Cases, seed: int = 0) -> Forecast:
        inputs = cases.inputs
        svms = {t: CalibratedSvm.fit(inputs.for_svm(t), cases.outcome(t)) for t in TARGETS}
        stay = BoostedStay.fit(inputs.everything, cases.days, seed)
        thresholds = zip(TARGETS[1:], THRESHOLD_DAYS, strict=True)
        calibrations = {target: stay and stay.calibration(days) for target, days in thresholds}
        return cls(
            cases.hour,
            cases.drugs,
            cases.names,
            len(cases.stay),
            int(np.nansum(cases.died)),
            cases.died_where,
            {target: svm for target, svm in svms.items() if svm},
            BoostedDeath.fit(inputs.everything, cases.died, seed),
            stay,
            {target: line for target, line in calibrations.items() if line},
        )

    @property
    def made_at(self) -> tuple[int, ...]:
        """Also a little early, for a record whose last value comes just before the hour."""
        return (self.hour - _EARLY_HOURS, self.hour) if self.hour >= 24 else (self.hour,)

    def probabilities(self, inputs: Inputs) -> pd.DataFrame:
        """The `COLUMNS`, empty where there is no model."""
        found = pd.DataFrame(np.nan, range(len(inputs.paper)), list(COLUMNS))
        if not len(found):
            return found
        for target, svm in self.svms.items():
            found[f"{target}_svm"] = svm.probability(inputs.for_svm(target))
        if self.death:
            found["death"] = self.death.probability(inputs.everything)
        if self.stay and self.calibrations:
            score = self.stay.score(inputs.everything)
            longer = [sigmoid(line.log_odds(score)) for line in self.calibrations.values()]
            # A longer stay can never be likelier than a shorter one.
            found[list(self.calibrations)] = np.minimum.accumulate(longer).T
        return found


def forecasts_at(forecasts: tuple[Forecast, ...], hourly: Hourly, rows: np.ndarray) -> pd.DataFrame:
    """Each row's latest forecast, with the `forecast_hour` at which it was made."""
    found = np.full((len(rows), 1 + len(COLUMNS)), np.nan)
    made_by = {hour: forecast for forecast in forecasts[::-1] for hour in forecast.made_at}
    hours = np.array([-1, *sorted(made_by)])
    made = hours[np.searchsorted(hours, hourly.hour[rows], side="right") - 1]
    for forecast in forecasts:
        own = np.isin(made, [hour for hour, by in made_by.items() if by is forecast])
        at, place = np.unique(
            hourly.first_rows[hourly.stay[rows[own]]] + made[own], return_inverse=True
        )
        if len(at):
            when = hourly.stay[at], hourly.hour[at]
            inputs = Inputs.at(hourly.cohort, *when, forecast.drugs, forecast.names)
            found[own] = np.c_[made[own], forecast.probabilities(inputs).to_numpy()[place]]
    table = pd.DataFrame(found, columns=["forecast_hour", *COLUMNS])
    for target, days in zip(TARGETS[1:], THRESHOLD_DAYS, strict=True):
        passed = hourly.hour[rows] > days * 24
        for column in (target, f"{target}_svm"):
            table[column] = table[column].mask(passed & table[column].notna(), 1.0)
    return table.astype({"forecast_hour": "Int64"})


def target_title(target: str) -> str:
    return target.replace("_", " ").capitalize()


def _so_far(hourly: Hourly, readings: Readings) -> np.ndarray:
    reach = hourly.reach(readings, np.full(len(readings), NEVER))
    return cover_sum(len(hourly), *reach, np.ones(len(readings)))
