"""SOFA-2 (2025) for every hour, on the same readings and windows as SOFA."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..concepts.bands import points, sum_assessed
from ..records import CONTINUOUS, TRACE_RATE, VENOARTERIAL
from .consciousness import gcs_part
from .covering import NOTHING, cover_max, pick
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .infusions import infusions, rate_at, weight
from .oxygenation import SUPPORTS, ratio_part
from .parts import banded_part, still_holding
from .readings import HOUR, Readings, clock_hour
from .sofa import WINDOW_HOURS
from .urine import urine_rates

_OTHER_AGENTS = (
    "dobutamine",
    "phenylephrine",
    "vasopressin",
    "milrinone",
    "angiotensin",
    "unnamed_vasopressor",
)
_INFUSION_COUNTS_AFTER = HOUR
_PAUSE_WITHIN_INFUSION = 15 * 60  # a change of syringe
_LONGEST_SESSION = 12 * HOUR
_BETWEEN_SESSIONS = 72 * HOUR  # the long gap of a thrice-weekly schedule


@cached_on_cohort
@over_whole_stay
def sofa2(hourly: Hourly) -> pd.DataFrame:
    """`sofa2` and its six organs, NaN where not assessed."""
    scores = {
        "respiration": _respiration(hourly),
        "coagulation": _banded(hourly, "platelets"),
        "liver": _banded(hourly, "bilirubin"),
        "cardiovascular": _circulation(hourly),
        "cns": np.fmax(
            gcs_part(hourly, "sofa2", WINDOW_HOURS).score, _if_on(hourly, "delirium_drug", 1)
        ),
        "renal": _kidney(hourly),
    }
    organs = {f"sofa2_{organ}": score for organ, score in scores.items()}
    return pd.DataFrame({"sofa2": sum_assessed(scores.values()), **organs}, copy=False)


def _banded(hourly: Hourly, variable: str) -> np.ndarray:
    return banded_part(hourly, "sofa2", variable, WINDOW_HOURS).score


def _if_on(hourly: Hourly, support: str, worth: int, detail: str | None = None) -> np.ndarray:
    return np.where(hourly.was(support, "yes", WINDOW_HOURS, detail), worth, np.nan)


def _worst_in_window(hourly: Hourly, rows: np.ndarray, earned: np.ndarray) -> np.ndarray:
    rows, earned = rows[~np.isnan(earned)], earned[~np.isnan(earned)]
    last = np.minimum(rows + WINDOW_HOURS - 1, hourly.last_rows[hourly.stay[rows]])
    worst = cover_max(len(hourly), rows, last, earned.astype("int64"))
    return np.where(worst == NOTHING, np.nan, worst)


def _respiration(hourly: Hourly) -> np.ndarray:
    gas = ratio_part(hourly, "sofa2", "pf_ratio", SUPPORTS, WINDOW_HOURS)
    oximeter = ratio_part(hourly, "sofa2", "sf_ratio", SUPPORTS, WINDOW_HOURS).score
    no_fresh_gas = (np.isnan(gas.score) | gas.held) & ~np.isnan(oximeter)
    return np.fmax(np.where(no_fresh_gas, oximeter, gas.score), _if_on(hourly, "ecmo", 4))


def _circulation(hourly: Hourly) -> np.ndarray:
    drugs = ("norepinephrine", "epinephrine", "dopamine", *_OTHER_AGENTS)
    periods = {drug: _after_first_hour(infusions(hourly, drug)) for drug in drugs}
    rows, moments = _moments_of_change(hourly, list(periods.values()))
    rate = {
        drug: np.nan_to_num(rate_at(hourly, counted, rows, moments), nan=TRACE_RATE)
        for drug, counted in periods.items()
    }
    main, dopamine = rate["norepinephrine"] + rate["epinephrine"], rate["dopamine"]
    other = np.any([rate[drug] > 0 for drug in _OTHER_AGENTS], axis=0)
    earned = np.where(
        other | (dopamine > 0),
        points("sofa2", "catecholamines_with_another", main),
        points("sofa2", "catecholamines", main),
    )
    # A second drug never lowers what dopamine earns alone.
    earned = np.maximum(earned, points("sofa2", "dopamine_alone", dopamine))
    from_drugs = _worst_in_window(hourly, rows, np.where(earned > 0, earned, np.nan))
    pumps = _if_on(hourly, "mechanical_support", 4), _if_on(hourly, "ecmo", 4, VENOARTERIAL)
    return np.fmax.reduce([_banded(hourly, "map"), from_drugs, *pumps])


def _after_first_hour(periods: Readings) -> Readings:
    """The periods, less the first hour of each unbroken infusion."""
    periods = periods[np.argsort(stay_time_key(periods.stay, periods.noticed), kind="stable")]
    start = stay_time_key(periods.stay, periods.noticed)
    reached = np.maximum.accumulate(stay_time_key(periods.stay, periods.end))
    opens = start > np.append(-HOUR, reached[:-1])[: len(start)] + _PAUSE_WITHIN_INFUSION
    waited = start - np.maximum.accumulate(np.where(opens, start, 0))
    time = periods.noticed + np.maximum(_INFUSION_COUNTS_AFTER - waited, 0)
    return replace(periods, time=time, seen=clock_hour(time))[time < periods.end]


def _moments_of_change(hourly: Hourly, drugs: list[Readings]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and times at which a score can rise: each hour's first second, and each start."""
    rows, moments = [np.arange(len(hourly))], [(hourly.clock - 1) * HOUR + 1]
    for periods in drugs:
        first, last = hourly.reach(periods, periods.hour)
        inside = (first == last) & (periods.time <= hourly.now[np.minimum(first, last).clip(0)])
        rows.append(first[inside])
        moments.append(periods.time[inside])
    row, moment = np.concatenate(rows), np.concatenate(moments)
    order = np.argsort(stay_time_key(hourly.stay[row], moment), kind="stable")
    return row[order], moment[order]


def _kidney(hourly: Hourly) -> np.ndarray:
    scores = [_banded(hourly, "creatinine"), _if_on(hourly, "dialysis", 4)]
    rates = {hours: urine_rates(hourly, hours) for hours in (6, 12, 24)}
    for hours, rate in rates.items():
        lowest = pick(rate.value, hourly.largest(rate, -rate.value, WINDOW_HOURS))
        per_kg = np.where(lowest == 0, 0, lowest / weight(hourly))
        scores.append(points("sofa2", f"urine_{hours}h", per_kg))

    def met(name: str, values: np.ndarray | None = None) -> np.ndarray:
        values = hourly.for_banding(name) if values is None else values
        return points("dialysis_criteria", name, values) > 0

    recent = pick(rates[6].value, still_holding(hourly, rates[6], 6)) / weight(hourly)
    injured = (banded_part(hourly, "sofa2", "creatinine", 1).score > 0) | met("urine_6h", recent)
    rows = np.flatnonzero(injured & (met("potassium") | met("ph") & met("bicarbonate")))
    scores.append(_worst_in_window(hourly, rows, np.full(len(rows), 4.0)))
    chronic = (hourly.cohort.stays.chronic_dialysis == 1).to_numpy()[hourly.stay]
    return np.where(chronic | _between_sessions(hourly), 4, np.fmax.reduce(scores))


def _between_sessions(hourly: Hourly) -> np.ndarray:
    """Whether the last word on dialysis is a recent session, which another may follow."""
    rows = hourly.readings("dialysis")
    session = hourly.says(rows.text, ["yes"]) & (rows.end - rows.time <= _LONGEST_SESSION)
    session &= ~hourly.says(rows.detail, [CONTINUOUS], "detail")
    ended = pick(np.where(session, rows.end, np.nan), hourly.largest(rows, None, None))
    return hourly.now - ended <= _BETWEEN_SESSIONS
