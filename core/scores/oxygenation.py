"""Oxygen in the blood against the oxygen given: PaO2/FiO2 and SpO2/FiO2."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..records import ROOM_AIR
from .covering import pick
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .parts import Part, points_of, ranked, still_holding, worst_part
from .readings import HOUR, NEVER, Readings

_FIO2_PAIRS_WITHIN = 4 * HOUR
_FIO2_OF_AIR = 0.21
_SPO2_SATURATES_AT = 98
SUPPORTS = ("invasive", "noninvasive", "high_flow")


@cached_on_cohort
def gas_ratios(hourly: Hourly) -> Readings:
    """PaO2/FiO2 of each gas that has an FiO2."""
    gases = hourly.numbers("pao2").revised_by(hourly.numbers("gas_fio2"), *_oxygen_chart(hourly))
    return gases.valued(gases.value / _fio2_of_gases(hourly, gases))


def oximeter_ratios(hourly: Hourly) -> Readings:
    spo2 = hourly.numbers("spo2")
    spo2 = spo2[spo2.value < _SPO2_SATURATES_AT].revised_by(*_oxygen_chart(hourly))
    return spo2.valued(spo2.value / _charted_fio2(hourly, spo2))


def gas_details(hourly: Hourly) -> pd.DataFrame:
    """For each of `gas_ratios`: its `pao2`, its `fio2` and the `support` when it was drawn."""
    gases = gas_ratios(hourly)
    fio2, support = _fio2_of_gases(hourly, gases), hourly.readings("ventilation").state_for(gases)
    words = pd.Categorical.from_codes(support, pd.Index(hourly.words(), dtype="str"))
    return pd.DataFrame({"pao2": gases.value * fio2, "fio2": fio2, "support": words.astype("str")})


@cached_on_cohort
@over_whole_stay
def holding_gas(hourly: Hourly) -> np.ndarray:
    """For each row, the latest gas unless it has expired or the support has changed since."""
    gases = gas_ratios(hourly)
    latest = still_holding(hourly, gases, VARIABLES["pao2"].holds)
    state = hourly.state("ventilation")
    support = pick(np.array([_level(word) for word in state.categories]), state.codes, 0)
    changed = np.diff(support, prepend=0) != 0
    changed[hourly.first_rows] = False
    since = np.maximum.accumulate(np.where(changed, np.arange(len(hourly)), -1))
    changed_at = np.where(since >= hourly.first_rows[hourly.stay], hourly.clock[since], -np.inf)
    levels = np.array([_level(word) for word in hourly.words()], "int64")
    at_gas = pick(levels, hourly.readings("ventilation").state_for(gases), 0)
    same = (pick(at_gas, latest, 0) == support) & (changed_at <= pick(gases.hour, latest, 0))
    return np.where(same, latest, -1)


def ratio_part(
    hourly: Hourly, score: str, variable: str, supports: Collection[str], hours: int
) -> Part:
    """The higher bands need one of `supports` at the time of the reading."""
    from_gas = variable == "pf_ratio"
    ratios = gas_ratios(hourly) if from_gas else oximeter_ratios(hourly)
    supported = hourly.says(hourly.readings("ventilation").state_for(ratios), supports)
    with_support, without = (
        points_of(hourly, score, bands, ratios, "pao2")
        for bands in (f"{variable}_supported", variable)
    )
    earned = np.where(supported, with_support, without)
    severity = ranked(earned, -ratios.for_banding)
    stand_in = holding_gas(hourly) if from_gas else None
    return worst_part(hourly, variable, ratios, earned, severity, hours, stand_in)


def _fio2_of_gases(hourly: Hourly, gases: Readings) -> np.ndarray:
    own = hourly.numbers("gas_fio2").value_for(gases, within=0)
    return np.where(np.isnan(own), _charted_fio2(hourly, gases), own)


def _oxygen_chart(hourly: Hourly) -> tuple[Readings, Readings, Readings]:
    """The FiO2, the support and the flows above zero."""
    flows = hourly.numbers("oxygen_flow")
    return hourly.numbers("fio2"), hourly.readings("ventilation"), flows[flows.value > 0]


def _charted_fio2(hourly: Hourly, readings: Readings) -> np.ndarray:
    """The latest FiO2 of the hours before. Room air is one, until support or a flow is charted."""
    charted, support, flows = _oxygen_chart(hourly)
    latest = charted.latest_for(readings, _FIO2_PAIRS_WITHIN)
    fio2, is_air = pick(charted.value, latest), hourly.says(support.detail, [ROOM_AIR], "detail")
    if not hourly.convention.reads_room_air or not is_air.any():
        return fio2
    air = support[is_air]
    since = pick(air.time, air.latest_for(readings, _FIO2_PAIRS_WITHIN), -NEVER)
    on_air = pick(is_air, support.in_force_for(readings), False)
    on_air &= since > pick(flows.time, flows.latest_for(readings, _FIO2_PAIRS_WITHIN), -NEVER)
    ended = since > pick(charted.time, latest, -NEVER)
    return np.where(ended, np.where(on_air, _FIO2_OF_AIR, np.nan), fio2)


def _level(state: str) -> int:
    return SUPPORTS.index(state) + 1 if state in SUPPORTS else 0
