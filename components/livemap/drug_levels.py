"""One patient's drug levels, drawn with their target and the changes of dose."""

import numpy as np
import pandas as pd

from core.analyses.livemap import Settings, monitored_drugs, target_places
from core.bedside.record import moment
from core.records import Cohort
from core.scores.hourly import as_known, final

from ..numbers import shown_unit
from ..patient.panel import Line, Track
from ..theme import ACCENT, BETTER, MUTED

_LONE_TARGET_HOURS = 3
_LEVEL, _RATE, _DOSE = (shown_unit(name)[0] for name in ("drug_level", "drug_rate", "antibiotic"))


def drug_tracks(stay: Cohort, settings: Settings) -> list[Track]:
    tracks = []
    for drug in monitored_drugs(stay, settings):
        name, levels = drug.name.capitalize(), drug.levels()
        level = Line(f"{name} level", levels.hour, levels.level, colour=ACCENT, measured=True)
        tracks.append(Track(f"{name} level", _LEVEL, (level, *_target(levels))))
        rates, given = drug.rates(), drug.doses()
        if len(rates):
            steps = _steps(name, rates, moment(final(stay), -1))
            tracks.append(Track(f"{name} rate", _RATE, (steps,), decimals=0))
        elif len(given):
            line = Line(f"{name} dose", given.hour, given.dose, colour=MUTED, measured=True)
            tracks.append(Track(f"{name} dose", _DOSE, (line,), decimals=0))
    return tracks


def drug_notes(stay: Cohort, hour: int, settings: Settings) -> list[str]:
    """The latest level of each drug that had been reported by that hour, against its target."""
    if "drug_level" not in stay.variables:
        return []
    known = stay.known_by(as_known(stay).now[[hour]].astype("datetime64[s]"))
    return [
        f"{_latest(drug.name, drug.levels())} {drug.rule}"
        for drug in monitored_drugs(known, settings)
    ]


def _latest(drug: str, levels: pd.DataFrame) -> str:
    level = levels.iloc[-1]
    value = f"{('', '>', '<')[level.comparator]}{level.level:g} {_LEVEL}"
    text = f"{drug.capitalize()} was {value} at hour {level.hour:.0f}"
    if np.isnan(level.low):
        return f"{text}, with no target."
    target = f"{round(level.low, 1):g} to {round(level.high, 1):g} {_LEVEL}"
    if (place := target_places(levels)[-1]) == "unclear":
        place = "possibly above" if level.comparator > 0 or level.low == 0 else "possibly below"
    text += f", {place} the target of {target}"
    if np.isnan(level.mic):
        return f"{text}."
    text += f" (MIC {level.mic:g} {_LEVEL}, {'assumed' if level.mic_assumed else 'reported'})."
    if level.mic_high:
        text += " At so high an MIC the window may lie beyond safe levels."
    return text


def _target(levels: pd.DataFrame) -> list[Line]:
    """A band that steps halfway between two samples, with no line that could pass for a level."""
    if levels.low.isna().all():
        return []
    hours = levels.hour.to_numpy()
    edges = np.r_[
        hours[0] - _LONE_TARGET_HOURS, (hours[1:] + hours[:-1]) / 2, hours[-1] + _LONE_TARGET_HOURS
    ]
    spell = (levels.low.isna() | levels.low.shift().isna()).cumsum()
    bands = []
    # Plotly fills across a gap, so each unbroken stretch is a band of its own.
    for _, part in levels.dropna(subset="low").groupby(spell):
        steps = np.column_stack([edges[part.index], edges[part.index + 1]]).ravel()
        low, high = part.low.to_numpy().repeat(2), part.high.to_numpy().repeat(2)
        bands.append(Line("Target", steps, np.full(len(steps), np.nan), low, high, BETTER))
    return bands


def _steps(name: str, rates: pd.DataFrame, record_ends: float) -> Line:
    """Each rate for as long as it ran, and zero in any pause and after the last has stopped."""
    resumes = rates.hour.shift(-1).fillna(record_ends)
    between = rates.rate.where(resumes <= rates.until, 0)
    hours = np.column_stack([rates.hour, rates.until, rates.until, resumes]).ravel()
    values = np.column_stack([rates.rate, rates.rate, between, between]).ravel()
    return Line(f"{name} rate", hours, values, colour=MUTED)
