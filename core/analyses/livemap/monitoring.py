"""Drug levels against their targets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import Hourly, final
from ...scores.readings import HOUR, Readings
from ...wording import percent
from .pathogens import is_piperacillin
from .settings import Settings

ASSUMED_MIC = 16.0
"""mg/L: the cut-off for Pseudomonas aeruginosa, which stands in until an MIC is reported."""
TIMES_MIC = 4
MARGIN = 0.2
"""The window of the trial behind Ates et al., 2024: a free level of 4 × MIC, within 20%."""
LONGEST_EXTENDED_INFUSION = 5 * HOUR
"""An extended infusion of one dose lasts 3 or 4 h. Only a longer one is continuous."""
_BAG_CHANGE = HOUR // 2
_LONGEST_GAP_HOURS = 48


@dataclass(frozen=True, eq=False)
class MonitoredDrug:
    """One drug's levels, doses and target in some stays. Hours run from the anchor."""

    name: str
    cohort: Cohort
    settings: Settings

    @property
    def rule(self) -> str:
        """Where its target comes from, in a sentence."""
        return target_rule(self.name, self.settings)

    def levels(self) -> pd.DataFrame:
        """A row a level: stay_id, hour, level, comparator, low and high (total mg/L), mic.

        `low` and `high` are empty where no target applies, and `mic` where it plays no part.
        `mic_assumed` and `mic_high` (above the assumed one) are flags.
        """
        hourly = final(self.cohort)
        levels = _of_drug(hourly, "drug_level", self.name)
        low, high, mic = np.full((3, len(levels)), np.nan)
        assumed = np.zeros(len(levels), bool)
        if chosen := self.settings.drug_target(self.name):
            low[:], high[:] = chosen
        elif is_piperacillin(self.name):
            reported = _reported_mic(self.cohort, levels)
            continuous = _continuous(hourly, self.name, levels)
            assumed = continuous & np.isnan(reported)
            mic = np.where(continuous, np.nan_to_num(reported, nan=ASSUMED_MIC), np.nan)
            total = TIMES_MIC * mic / self.settings.free_fraction
            low, high = total * (1 - MARGIN), total * (1 + MARGIN)
        rows = _rows(hourly, levels).assign(level=levels.value, comparator=levels.comparator)
        return rows.assign(
            low=low, high=high, mic=mic, mic_assumed=assumed, mic_high=mic > ASSUMED_MIC
        )

    def rates(self) -> pd.DataFrame:
        """A row a rate of infusion: stay_id, hour, until (an hour), rate in mg/h."""
        hourly = final(self.cohort)
        rates = _of_drug(hourly, "drug_rate", self.name)
        until = _stops(hourly, rates) / HOUR - hourly.origin[rates.stay]
        return _rows(hourly, rates).assign(until=until, rate=rates.value)

    def doses(self) -> pd.DataFrame:
        """A row a dose of known size: stay_id, hour, dose in mg."""
        hourly = final(self.cohort)
        given = _of_drug(hourly, "antibiotic", self.name)
        return _rows(hourly, given).assign(dose=given.value)


def monitored_drugs(cohort: Cohort, settings: Settings) -> list[MonitoredDrug]:
    """Find the drugs whose levels were measured.

    Parameters
    ----------
    cohort
        One stay or many.
    settings
        Their `drug_targets` and `free_fraction` set the targets.

    Returns
    -------
    The drugs in order of name, each with its `rule`, `levels()`, `rates()` and `doses()`.
    """
    return [MonitoredDrug(name, cohort, settings) for name in measured_drugs(cohort)]


def measured_drugs(cohort: Cohort) -> list[str]:
    hourly = final(cohort)
    codes = np.unique(hourly.numbers("drug_level").text)
    return sorted(hourly.words()[code] for code in codes if code >= 0)


def target_rule(drug: str, settings: Settings) -> str:
    """Say in a sentence where a drug's target comes from."""
    if chosen := settings.drug_target(drug):
        low, high = chosen
        return f"The target was set by a user: a total level of {low:g} to {high:g} mg/L."
    if not is_piperacillin(drug):
        return "No target is set for this drug."
    return (
        f"The target applies during a continuous infusion only: a free level of {TIMES_MIC} × "
        f"MIC ±{percent(MARGIN)}, with {percent(settings.free_fraction)} of the total "
        f"taken as free, and an MIC of {ASSUMED_MIC:g} mg/L until one is reported."
    )


def target_places(levels: pd.DataFrame) -> np.ndarray:
    """Each level as `below`, `inside` or `above` its target, or `unclear`, or `no_target`.

    A level such as >100 may be anything beyond that number, so it can lie on either side of an end.
    """
    level, low, high = (levels[name].to_numpy() for name in ("level", "low", "high"))
    under, over = levels.comparator.to_numpy() < 0, levels.comparator.to_numpy() > 0
    places = {
        "no_target": np.isnan(low),
        "below": np.where(under, (level <= low) & (low > 0), (level < low) & ~over),
        "above": np.where(over, level >= high, (level > high) & ~under),
        "inside": np.where(under, (low == 0) & (level <= high), ~over),
    }
    return np.select(list(places.values()), list(places), "unclear")


def time_in_target(levels: pd.DataFrame) -> pd.DataFrame:
    """By stay_id: the hours watched and the hours inside the target.

    The level is taken to move in a straight line between two samples up to 48 h apart. No line
    can be drawn to one such as <5, so that time is watched only if both are surely in one place.
    """
    place = ((levels.level - levels.low) / (levels.high - levels.low)).to_numpy()
    found = target_places(levels)
    place = np.where(found == "unclear", np.nan, place)
    ids, hours = levels.stay_id.to_numpy(), np.diff(levels.hour)
    lower, upper = np.minimum(place[:-1], place[1:]), np.maximum(place[:-1], place[1:])
    usable = (
        (ids[1:] == ids[:-1]) & np.isfinite(lower) & (hours > 0) & (hours <= _LONGEST_GAP_HOURS)
    )
    exact = levels.comparator.to_numpy() == 0
    usable &= (exact[1:] & exact[:-1]) | (found[1:] == found[:-1])
    crossing = (upper.clip(0, 1) - lower.clip(0, 1)) / np.maximum(upper - lower, 1e-12)
    share = np.where(upper > lower, crossing, (found[:-1] == "inside") & (found[1:] == "inside"))
    spells = pd.DataFrame({"stay_id": ids[1:], "watched": hours, "inside": hours * share})
    return spells[usable].groupby("stay_id").sum()


def _same_drug(one: str, other: str) -> bool:
    return one == other or (is_piperacillin(one) and is_piperacillin(other))


def _of_drug(hourly: Hourly, variable: str, drug: str) -> Readings:
    readings = hourly.numbers(variable)
    names = [word for word in hourly.words() if _same_drug(word, drug)]
    return readings[hourly.says(readings.text, names)]


def _rows(hourly: Hourly, readings: Readings) -> pd.DataFrame:
    stay_id = hourly.cohort.stays.stay_id.array.take(readings.stay)
    hour = readings.time / HOUR - hourly.origin[readings.stay]
    return pd.DataFrame({"stay_id": stay_id, "hour": hour})


def _stops(hourly: Hourly, rates: Readings) -> np.ndarray:
    """A rate holds until its own end, the next rate or the end of the record."""
    followed = np.diff(rates.stay, append=-1) == 0
    record_ends = hourly.now[hourly.last_rows][rates.stay]
    return np.minimum(rates.end, np.where(followed, np.roll(rates.time, -1), record_ends))


def _continuous(hourly: Hourly, drug: str, levels: Readings) -> np.ndarray:
    """Which levels were drawn during an unbroken infusion too long to be a single dose."""
    rates = _of_drug(hourly, "drug_rate", drug)
    stops = _stops(hourly, rates)[rates.value > 0]
    rates = rates[rates.value > 0]
    begins = (np.diff(rates.stay, prepend=-1) != 0) | (rates.time > np.roll(stops, 1) + _BAG_CHANGE)
    start, stop = rates.time[begins], stops[np.roll(begins, -1)]
    long = stop - start > LONGEST_EXTENDED_INFUSION
    during = np.zeros(len(levels), bool)
    during[levels.between(rates.stay[begins][long], start[long], stop[long])[1]] = True
    return during


def _reported_mic(cohort: Cohort, levels: Readings) -> np.ndarray:
    """The last MIC reported before each sample was drawn; the highest of several in one report."""
    events = cohort.events[cohort.events.variable == "mic"]
    events = events[events.text.isin(list(filter(is_piperacillin, events.text.cat.categories)))]
    reports = pd.DataFrame(
        {
            "stay": events.stay_id.cat.codes.astype("int32"),
            "time": np.fmax(events.time.to_numpy(), events.known_at.to_numpy()).view("int64"),
            "mic": events.value,
        }
    )
    drawn = pd.DataFrame({"stay": levels.stay, "time": levels.time}).sort_values("time")
    found = pd.merge_asof(
        drawn, reports[reports.mic > 0].sort_values(["time", "mic"]), on="time", by="stay"
    )
    return found.mic.set_axis(drawn.index).sort_index().to_numpy()
