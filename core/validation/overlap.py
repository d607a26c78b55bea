"""Which of a cohort's patients a model has already seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..analyses.evidence import Card, Training
from ..errors import AtlasError, MissingDataError
from ..features.batches import part_with
from ..features.case_mix import roster_of
from ..model_files import card_for
from ..outcomes import days_from_anchor
from ..records import Records, SampleTable, Stays
from ..wording import counted

UNNAMED = "another cohort"
SEEN = "The model was fitted or recalibrated on the patient"
_YEARS_BETWEEN_STAYS = 10


@dataclass(frozen=True, eq=False)
class Origin:
    """What is known here of the records behind a model."""

    card: Card | None = None
    """For a model that has none of its own."""
    cohorts: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By roster, the `people` of each cohort that it may have seen."""

    @classmethod
    def of(cls, training: Training, data: Records | None) -> Origin:
        """From the model's own data, if they are at hand."""
        if data is None:
            return cls()
        if not training.is_within(data):
            raise AtlasError("These are not the data that the model was fitted on.")
        return cls(card_for(UNNAMED, data), {roster_of(data): people(data)})


def people(data: Records) -> pd.DataFrame:
    """The stays with their days from the anchor, or the samples' labels in the shape of stays."""
    if isinstance(data, Stays):
        return days_from_anchor(data)
    ids = data.values.index
    labels = data.labels.reindex(ids).reset_index(drop=True)
    age = pd.to_numeric(labels.age, errors="coerce") if "age" in labels else np.nan
    own = pd.Series(ids)
    patients = labels.get("patient_id", own).fillna(own).astype(str)
    return labels.assign(
        stay_id=ids, patient_id=patients, age=age, sex=labels.get("sex"), site=labels.get("site")
    )


def part(data: Records, chosen: np.ndarray) -> Records:
    """By a mask over its `people`."""
    if isinstance(data, Stays):
        return part_with(data, chosen)
    if chosen.all():
        return data
    values = data.values[chosen]
    return SampleTable(values, data.labels.reindex(values.index), data.simulated)


def unseen(training: Training, data: Records, origin: Origin) -> tuple[Records, str]:
    """The data without those patients, and a sentence on how far they could be told."""
    stays, card = people(data), training.card or origin.card
    at_hand = {**origin.cohorts, roster_of(data): stays}
    rosters = card.rosters if card else ()
    found = [at_hand[roster] for roster in rosters if roster in at_hand]
    seen = np.zeros(len(stays), bool)
    if found and len(found) == len(rosters):
        note = "The model's own patients were sought here by id, which misses one who has two ids."
    elif training.patient_ids:
        if training.simulated == data.simulated:
            seen |= stays.patient_id.isin(training.patient_ids).to_numpy()
        note = (
            "The model's own patients were sought by id alone. Two sources may share ids by "
            "chance, which the data that it was fitted on would show."
        )
    else:
        note = (
            "It cannot be known whether the model has seen any of these patients: it holds no ids, "
            f"and {'not all of its cohorts are' if found else 'its cohort is not'} at hand."
        )
    # Of the cohort that a sample was drawn from, only a model with no card knows who was in it.
    knows_sample = training.sampled and not training.card
    for theirs in found:
        drawn = theirs.patient_id.isin(training.patient_ids) | (not knows_sample)
        seen |= _shared(stays, theirs[drawn])
    if found and training.sampled and training.card:
        note += " It does not know who was in its sample, so all of that cohort count as seen."
    if seen.all():
        was = "may have been" if training.sampled else "was"
        raise MissingDataError(
            f"Nobody is left to test the model on: it {was} fitted or recalibrated on every "
            "patient here. Choose another cohort, or cross-validate on this one. "
            + (training.meeting(data).summary if found else note)
        )
    count = counted(stays.patient_id[seen].nunique(), "patient")
    return part(data, ~seen), f"Left out as already seen: {count}. {note}" if seen.any() else note


def _shared(stays: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Ids that two sources share by chance belong mostly to people who are unlike."""
    # A sample may have no age or sex, but its scores never change.
    fixed = ["sex", *stays.filter(regex="^sofa_").columns.intersection(theirs.columns)]
    patients: set[str] = set()
    for key in ("patient_id", "stay_id"):
        here = stays[stays[key].isin(theirs[key])]
        there = theirs.drop_duplicates(key).set_index(key).loc[here[key]].set_axis(here.index)
        differs = (here[fixed] != there[fixed]) & here[fixed].notna() & there[fixed].notna()
        unlike = differs.any(axis=1) | ((here.age - there.age).abs() > _YEARS_BETWEEN_STAYS)
        if unlike.mean() <= 0.5:
            patients.update(here.patient_id)
    return stays.patient_id.isin(patients).to_numpy()
