"""What a cohort was like, in figures that tell of no single patient."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..outcomes import deaths_in, recorded_places
from ..records import Cohort, Records, SampleTable, Stays
from ..scores.summary import stay_summary
from ..scores.treatment import NOREPINEPHRINE_PER_UNIT
from .batches import in_batches

FEWEST_PATIENTS = 10
"""No figure that leaves a workspace in a model file rests on fewer."""
MEASURED = "measured/"
"""Starts the key of the share of stays that have a variable."""
_KNOWN_LABELS = re.compile(r"age|sofa(_[a-z]+)?|(survival|followed)_days", re.IGNORECASE)


@dataclass(frozen=True)
class Trait:
    key: str
    label: str
    mean: float
    """Or a share."""
    sd: float
    n: int
    """The stays or samples for which it is known."""
    is_share: bool


def case_mix(data: Records) -> tuple[Trait, ...]:
    """Less any trait that only a few patients have, or that only a few lack."""
    if isinstance(data, Stays):
        columns, patients = _of_stays(data), data.stays.patient_id.to_numpy()
    else:
        ids = data.labels.index.to_series()
        columns, patients = (
            _of_samples(data),
            data.labels.get("patient_id", ids).fillna(ids).to_numpy(),
        )
    found = []
    for key, label, column in columns:
        values = pd.Series(column).to_numpy(float, na_value=np.nan)
        known = ~np.isnan(values)
        is_share = bool(np.isin(values[known], (0, 1)).all())
        # Where nearly all have one value, the mean would give away those of the others.
        unusual = known & (values != pd.Series(values).median())
        groups = (values == 0, values == 1) if is_share else (known, unusual)
        if known.any() and all(_hides_each(patients[group]) for group in groups):
            mean, sd = (float(f"{of(values[known]):.4g}") for of in (np.mean, np.std))
            found.append(Trait(key, label, mean, sd, int(known.sum()), is_share))
    return tuple(found)


def roster(stays: pd.DataFrame) -> str:
    """A digest of who all these stays are, against which no single one can be tested.

    The ages tell apart two sources that both number their stays from 1.
    """
    return _digest(stays.stay_id + "," + stays.age.fillna(-1).astype(int).astype(str))


def roster_of(data: Records) -> str:
    if isinstance(data, Stays):
        return roster(data.stays)
    return _digest([*data.values.index, *data.values.columns])


def stays_among(cohort: Cohort, events: pd.Series) -> np.ndarray:
    """A mask over the stays, from one over their events."""
    owner = cohort.events.stay_id.array.codes
    return np.bincount(owner[events.to_numpy()], minlength=len(cohort)) > 0


def variables_by_stay(cohort: Cohort) -> pd.DataFrame:
    """Whether each stay has each variable that any has."""
    names = cohort.events.variable.array
    has = np.zeros((len(cohort), len(names.categories)), bool)
    has[cohort.events.stay_id.array.codes, names.codes] = True
    held = np.flatnonzero(has.any(axis=0))
    return pd.DataFrame(has[:, held], columns=names.categories[held])


def _digest(words: Iterable[object]) -> str:
    return hashlib.sha256("\0".join(sorted(map(str, words))).encode()).hexdigest()[:32]


def _hides_each(patients: np.ndarray) -> bool:
    return not 0 < len(pd.unique(patients)) < FEWEST_PATIENTS


def _of_samples(table: SampleTable) -> Iterator[tuple[str, str, pd.Series | np.ndarray]]:
    """Yes/no labels and the known ones, since any other number may be an id or a date."""
    for name, column in table.labels.select_dtypes("number").items():
        if _KNOWN_LABELS.fullmatch(label := str(name)) or column.dropna().isin((0, 1)).all():
            yield label, label, column


def _of_stays(cohort: Stays) -> Iterator[tuple[str, str, pd.Series | np.ndarray]]:
    stays, scored = cohort.stays, in_batches(cohort, _by_stay)
    yield "age", "Age (years)", stays.age
    yield "female", "Female", stays.sex.map({"female": 1.0, "male": 0.0})
    yield "first_sofa", "SOFA of the first day (points)", scored.first_sofa
    yield "peak_sofa", "Peak SOFA (points)", scored.peak_sofa
    # A source with no time of leaving the unit may count the days in hospital.
    yield "stay_days", "Days in the unit", stays.stay_days.where(stays.ended.notna())
    for deaths in (deaths_in(stays, place) for place in recorded_places(stays)):
        yield f"died_{deaths.place}", f"Died {deaths.where}", deaths.died

    measured = {name.removeprefix(MEASURED) for name in scored.filter(like=MEASURED).columns}
    # A source that never charts a support says nothing of how many had it.
    if measured & NOREPINEPHRINE_PER_UNIT.keys():
        yield "vasopressor", "Ever on a vasopressor", scored.vasopressor
    if "ventilation" in measured:
        yield "ventilated", "Ever ventilated invasively", scored.ventilated
    for name in sorted(measured):
        yield MEASURED + name, f"{cohort.own.label(name)} recorded", scored[MEASURED + name] > 0


def _by_stay(cohort: Cohort) -> pd.DataFrame:
    events = cohort.events
    running = events.variable.isin(list(NOREPINEPHRINE_PER_UNIT)) & (events.value > 0)
    invasive = (events.variable == "ventilation") & (events.text == "invasive")
    scores = stay_summary(cohort)[["first_sofa", "peak_sofa"]].assign(
        vasopressor=stays_among(cohort, running), ventilated=stays_among(cohort, invasive)
    )
    return scores.join(variables_by_stay(cohort).astype("float32").add_prefix(MEASURED))
