"""Death and length of stay, predicted at fixed hours from what was known by then."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...features.batches import stay_batches
from ...features.summaries import feature_names, stay_features
from ...outcomes import counted_deaths, days_from_anchor
from ...records import Cohort
from ...scores.antibiotic_readings import antibiotic_readings
from ...scores.covering import cover_sum
from ...scores.hourly import Hourly, as_known
from ...scores.readings import NEVER, Readings
from ...stats.logistic import sigmoid
from ...stats.splits import still_in_unit
from .classifiers import BoostedDeath, BoostedStay, CalibratedSvm
from .infection import positive_cultures

THRESHOLD_DAYS = (4, 8, 12)
CLASS_DAYS = (3, 6, 12)
"""The edges of the paper's four classes of stay."""
TARGETS = ("death", *(f"stay_over_{days}_days" for days in THRESHOLD_DAYS))
COLUMNS = tuple(f"{target}{model}" for model in ("", "_svm") for target in TARGETS)
"""The boosted model's probabilities, then the paper's SVM's."""
_DAYS = dict(zip(TARGETS[1:], THRESHOLD_DAYS, strict=True))
_EARLY_HOURS = 4
PAPER_VARIABLES = ("temperature", "resp_rate", "wbc", "map", "lactate")
_PAPER_FEATURES = 2 * len(PAPER_VARIABLES)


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
            for name in PAPER_VARIABLES
            for summary in (hourly.mean, hourly.spread)
        ]
        doses = antibiotic_readings(hourly)
        positive = sum(_so_far(hourly, found) for found in positive_cultures(hourly, "cultures"))
        given = _so_far(hourly, doses[hourly.says(doses.text, drugs)])
        counts = np.c_[positive, given][rows].astype("float32")
        everything = np.c_[stay_features(hourly, rows, names).to_numpy(), counts]
        return cls(np.column_stack([*summaries, counts]), everything)

    @classmethod
    def joined(cls, parts: list[Inputs]) -> Inputs:
        return cls(np.vstack([p.paper for p in parts]), np.vstack([p.everything for p in parts]))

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
        stay = np.random.default_rng(seed).permutation(np.flatnonzero(present & labelled))
        names = tuple(feature_names(hourly))
        parts, done = [], 0
        for batch in stay_batches(cohort):
            own = np.flatnonzero((present & labelled)[done : done + len(batch)])
            parts.append(Inputs.at(batch, own, np.minimum(reached[done + own], hour), drugs, names))
            done += len(batch)
        inputs = Inputs.joined(parts)[np.argsort(np.argsort(stay))]
        labels = deaths.died[stay], days_from_anchor(cohort).stay_days.to_numpy()[stay]
        return cls(hour, drugs, names, stay, inputs, *labels, deaths.where)

    def __getitem__(self, rows: np.ndarray) -> Cases:
        by_stay = ("stay", "inputs", "died", "days")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_stay})

    def outcome(self, target: str) -> np.ndarray:
        return outcome_of(target, self.died, self.days)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The models for one hour. Any that had too few cases to learn from is missing."""

    hour: int
    drugs: tuple[str, ...]
    names: tuple[str, ...]
    stays: int
    deaths: int | None
    """None in a shared model, since they may be few."""
    died_where: str
    svms: dict[str, CalibratedSvm]
    death: BoostedDeath | None
    stay: BoostedStay | None
    odds_shifts: dict[str, float] = field(default_factory=dict)
    """What recalibration adds to the log odds, by column."""

    @classmethod
    def fit(cls, cases: Cases, seed: int = 0) -> Forecast:
        inputs = cases.inputs
        svms = {t: CalibratedSvm.fit(inputs.for_svm(t), cases.outcome(t), seed) for t in TARGETS}
        return cls(
            cases.hour,
            cases.drugs,
            cases.names,
            len(cases.stay),
            int(np.nansum(cases.died)),
            cases.died_where,
            {target: svm for target, svm in svms.items() if svm},
            BoostedDeath.fit(inputs.everything, cases.died, seed),
            BoostedStay.fit(inputs.everything, cases.days, THRESHOLD_DAYS + CLASS_DAYS, seed),
        )

    @property
    def learned_any(self) -> bool:
        stays = self.stay and not self.stay.longer_than.keys().isdisjoint(THRESHOLD_DAYS)
        return bool(self.svms or self.death or stays)

    @property
    def made_at(self) -> tuple[int, ...]:
        """Also a little early, for a record whose last value comes just before the hour."""
        return (self.hour - _EARLY_HOURS, self.hour) if self.hour >= 24 else (self.hour,)

    def probabilities(self, inputs: Inputs) -> pd.DataFrame:
        """The `COLUMNS`, empty where there is no model."""
        log_odds = {
            f"{target}_svm": svm.calibration.log_odds(svm.score(inputs.for_svm(target)))
            for target, svm in self.svms.items()
        }
        if self.death:
            log_odds["death"] = self.death.log_odds(inputs.everything)
        if self.stay:
            score, lines = self.stay.score(inputs.everything), self.stay.longer_than
            log_odds |= {
                t: lines[days].log_odds(score) for t, days in _DAYS.items() if days in lines
            }
        chances = {name: sigmoid(z + self.odds_shifts.get(name, 0)) for name, z in log_odds.items()}
        found = pd.DataFrame(chances, range(len(inputs.paper)), list(COLUMNS), float)
        # A longer stay can never be likelier than a shorter one.
        found[list(_DAYS)] = found[list(_DAYS)].cummin(axis="columns")
        return found


def forecasts_by_hour(forecasts: tuple[Forecast, ...]) -> dict[int, Forecast]:
    """The one that is made at each hour. A model's own hour goes before another's early one."""
    return {hour: forecast for forecast in forecasts[::-1] for hour in forecast.made_at}


def forecasts_at(forecasts: tuple[Forecast, ...], hourly: Hourly, rows: np.ndarray) -> pd.DataFrame:
    """Each row's latest forecast, with the `forecast_hour` at which it was made."""
    found = np.full((len(rows), 1 + len(COLUMNS)), np.nan)
    made_by = forecasts_by_hour(forecasts)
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
    for target, days in _DAYS.items():
        passed = hourly.hour[rows] > days * 24
        for column in (target, f"{target}_svm"):
            table[column] = table[column].mask(passed & table[column].notna(), 1.0)
    return table.astype({"forecast_hour": "Int64"})


def outcome_of(target: str, died: np.ndarray, days: np.ndarray) -> np.ndarray:
    return died if target == "death" else np.where(np.isnan(days), np.nan, days > _DAYS[target])


def target_title(target: str) -> str:
    return target.replace("_", " ").capitalize()


def _so_far(hourly: Hourly, readings: Readings) -> np.ndarray:
    reach = hourly.reach(readings, np.full(len(readings), NEVER))
    return cover_sum(len(hourly), *reach, np.ones(len(readings)))
