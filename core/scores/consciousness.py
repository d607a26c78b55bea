"""The Glasgow Coma Scale that scores use, given tubes, sedation and missing parts."""

from dataclasses import replace

import numpy as np

from ..concepts.variables import VARIABLES
from .covering import pick
from .hourly import Hourly, cached_on_cohort
from .parts import Part, banded_part, still_holding
from .readings import HOUR, NEVER, Readings

_PART_HOLDS = 6 * HOUR
_BEST_OF_PART = (4, 5, 6)
_GCS_OF_MOTOR = np.array([np.nan, 3, 5, 8, 11, 13, 15])
"""By motor score, a total in the band that both SOFA and SOFA-2 give that motor score."""


@cached_on_cohort
def coma_scores(hourly: Hourly, motor_suffices: bool) -> Readings:
    """Each usable assessment as a total. `text` is 1 where a tube hid the verbal score.

    With `motor_suffices`, the motor score stands in for any incomplete assessment.
    """
    convention = hourly.convention
    total, sedation = hourly.numbers("gcs"), hourly.readings("sedated")
    ventilation = hourly.readings("ventilation")
    parts = [hourly.readings(f"gcs_{name}") for name in ("eye", "verbal", "motor")]
    moments = Readings.moments(total, *parts).revised_by(total, sedation, ventilation, *parts)
    found = [part.latest_for(moments, _PART_HOLDS) for part in parts]
    eye, verbal, motor = (pick(part.value, at) for part, at in zip(parts, found, strict=True))
    tube = hourly.says(pick(parts[1].text, found[1], -1), ["T"])
    charted = total.value_for(moments, within=0)

    if convention.missing_gcs_part_is_normal:
        eye, verbal, motor = (
            np.where(np.isnan(part), best, part)
            for part, best in zip((eye, verbal, motor), _BEST_OF_PART, strict=True)
        )
    gcs = np.where(np.isnan(charted), eye + verbal + motor, charted)
    by_motor = _GCS_OF_MOTOR[np.nan_to_num(motor).round().astype(int)]
    if not convention.tube_is_normal:
        # Many records chart a tube as "no verbal response".
        tube |= ~(verbal > 1) & hourly.says(ventilation.state_for(moments), ["invasive"])
    motor_is_fresh = pick(parts[2].time, found[2], 0) == moments.time
    tube &= np.isnan(charted) | motor_is_fresh
    gcs = np.where(tube, 15.0 if convention.tube_is_normal else by_motor, gcs)
    if motor_suffices:
        gcs = np.where(np.isnan(gcs), by_motor, gcs)
    if convention.looks_behind_sedation:
        gcs[hourly.says(sedation.state_for(moments), ["yes"])] = np.nan
    exact = np.zeros(len(gcs), "int8")
    comparator = np.where(tube, exact, pick(total.comparator, total.latest_for(moments, 0), 0))
    return replace(moments, text=tube.astype("int8"), comparator=comparator).valued(gcs)


@cached_on_cohort
def holding_gcs(hourly: Hourly, motor_suffices: bool) -> np.ndarray:
    """For each row, the latest assessment. Under sedation it holds however old it grows."""
    scores, holds = coma_scores(hourly, motor_suffices), VARIABLES["gcs"].holds
    fresh = still_holding(hourly, scores, holds)
    if not hourly.convention.looks_behind_sedation or not len(hourly.readings("sedated")):
        return fresh
    return np.where(
        hourly.was("sedated", "yes", int(holds)), hourly.largest(scores, None, None), fresh
    )


def charted_gcs(hourly: Hourly) -> np.ndarray:
    """For each row, the latest total or sum of its parts, sedated or not. A tube leaves no sum."""
    total = hourly.numbers("gcs")
    parts = [hourly.readings(f"gcs_{name}") for name in ("eye", "verbal", "motor")]
    moments = Readings.moments(total, *parts)
    summed = np.sum([part.value_for(moments, _PART_HOLDS) for part in parts], axis=0)
    summed[hourly.says(pick(parts[1].text, parts[1].latest_for(moments), -1), ["T"])] = np.nan
    charted = total.value_for(moments, within=0)
    holding = still_holding(hourly, moments, VARIABLES["gcs"].holds)
    return pick(np.where(np.isnan(charted), summed, charted), holding)


def gcs_part(hourly: Hourly, score: str, hours: int) -> Part:
    motor_suffices = score == "sofa2"
    scores, holding = coma_scores(hourly, motor_suffices), holding_gcs(hourly, motor_suffices)
    return banded_part(hourly, score, "gcs", hours, scores, holding)


@cached_on_cohort
def holding_acvpu(hourly: Hourly) -> np.ndarray:
    """For each row, the ACVPU that holds, unless a GCS has been scored since."""
    levels, scores = hourly.readings("acvpu"), coma_scores(hourly, False)
    level = still_holding(hourly, levels, VARIABLES["acvpu"].holds)
    scored = pick(scores.time, holding_gcs(hourly, False), -NEVER)
    return np.where(pick(levels.time, level, -NEVER) >= scored, level, -1)


def unrousable(hourly: Hourly) -> np.ndarray:
    """P or U without sedation, which is about a GCS of 8 or less."""
    levels = hourly.readings("acvpu")
    if not len(levels):
        return np.zeros(len(hourly), bool)
    deep = pick(hourly.says(levels.text, ["pain", "unresponsive"]), holding_acvpu(hourly), False)
    return deep & (hourly.state("sedated") != "yes")


@cached_on_cohort
def not_alert(hourly: Hourly) -> np.ndarray:
    """1 or 0 by the later of the GCS and the ACVPU, and by the worse of two at one time."""
    scores, holding = coma_scores(hourly, False), holding_gcs(hourly, False)
    by_gcs = pick((scores.for_banding < 15) * 1.0, holding)
    levels = hourly.readings("acvpu")
    if not len(levels):
        return by_gcs
    level = holding_acvpu(hourly)
    by_level = pick(~hourly.says(levels.text, ["alert"]) * 1.0, level)
    later = pick(levels.time, level, -NEVER) > pick(scores.time, holding, -NEVER)
    return np.where(later, by_level, np.fmax(by_level, by_gcs))
