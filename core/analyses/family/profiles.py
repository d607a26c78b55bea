"""Stays at given hours, or samples, in the one form that the rest of the analysis reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np
import pandas as pd

from ...features.batches import stay_batches
from ...features.own import OwnFeatures
from ...features.summaries import stay_features
from ...outcomes import days_from_anchor
from ...records import HINDSIGHT_COLUMNS, SampleTable, Stays
from ...scores.critical import critical_count, on_life_support
from ...scores.definitions import records_each
from ...scores.hourly import Hourly, as_known
from ...scores.sepsis3 import (
    SEPSIS3_NEEDS,
    SHOCK_NEEDS,
    sepsis_flags,
    suspected_infections,
    unscored,
)
from ...scores.sofa import ORGANS, sofa

Kind = Literal["stays", "samples"]

LANDMARKS = np.array([0, 1, 3, 6, 12, 18, 24, 36, 48, 72, 96, 144, 240, 336, 504])
"""The hours at which the database holds each stay."""
HOURS_AHEAD = 24
ORGAN_COLUMNS = [f"sofa_{organ}" for organ in ORGANS]
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class Profiles:
    """Frames of equal length, with one row for each patient at each hour of interest."""

    rows: pd.DataFrame
    """id (of the stay or sample), patient_id, hour, critical (a value is), life_support."""
    features: pd.DataFrame
    present: pd.DataFrame
    """A stay's SOFA points and sepsis as known at that hour. Samples have no such columns."""
    labels: pd.DataFrame
    """What came to be known later. Never used to place a patient."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: np.ndarray) -> Profiles:
        """Some rows, by their positions or by a mask."""
        frames = (getattr(self, field.name) for field in fields(self))
        return Profiles(*(frame.iloc[which].reset_index(drop=True) for frame in frames))

    def in_parts(self) -> Iterator[Profiles]:
        """Some rows at a time, to bound the memory that scoring them takes."""
        if len(self) <= _ROWS_AT_ONCE:
            yield self
        else:
            yield from map(
                self.take, np.array_split(np.arange(len(self)), len(self) // _ROWS_AT_ONCE)
            )

    @classmethod
    def joined(cls, parts: Sequence[Profiles]) -> Profiles:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(pd.concat(frames, ignore_index=True) for frames in columns))


def sample_profiles(table: SampleTable, names: Sequence[str] | None = None) -> Profiles:
    ids = pd.Series(table.values.index.astype(str))
    labels = table.labels.reindex(table.values.index).reset_index(drop=True)
    patients = labels.pop("patient_id").fillna(ids).astype(str) if "patient_id" in labels else ids
    values = table.values if names is None else table.values.reindex(columns=list(names))
    rows = pd.DataFrame({"id": ids, "patient_id": patients, "hour": 0})
    rows = rows.assign(critical=False, life_support=False)
    return Profiles(rows, values.reset_index(drop=True).astype(float), rows[[]], labels)


def stay_profiles(
    hourly: Hourly, rows: np.ndarray, names: Sequence[str], own: OwnFeatures
) -> Profiles:
    stays, stay = hourly.cohort.stays, hourly.stay[rows]
    who = {
        "id": stays.stay_id.array.take(stay),
        "patient_id": stays.patient_id.array.take(stay),
        "hour": hourly.hour[rows],
        "critical": critical_count(hourly)[rows] > 0,
        "life_support": on_life_support(hourly)[rows],
    }
    present = {column: sofa(hourly)[column].to_numpy()[rows] for column in ORGAN_COLUMNS}
    present["sepsis"] = sepsis_flags(hourly).sepsis3.to_numpy(float)[rows]
    frame = pd.DataFrame(who)
    return Profiles(
        frame, stay_features(hourly, rows, names, own), pd.DataFrame(present), frame[[]]
    )


def landmark_profiles(
    cohort: Stays,
    names: Sequence[str],
    hours: Sequence[int] | np.ndarray = LANDMARKS,
    own: OwnFeatures = (),
) -> Profiles:
    """Each stay at each of those landmarks at which it was in the unit, with what followed."""
    parts = []
    for hourly in map(as_known, stay_batches(cohort)):
        rows, landmark = _landmark_rows(hourly, np.asarray(hours))
        known = stay_profiles(hourly, rows, names, own)
        labels = _what_followed(hourly, rows)
        parts.append(
            Profiles(known.rows.assign(hour=landmark), known.features, known.present, labels)
        )
    return Profiles.joined(parts)


def nearest_landmark(hours: np.ndarray, landmarks: np.ndarray = LANDMARKS) -> np.ndarray:
    """The position of each hour's nearest landmark; the earlier of two equally near."""
    return np.searchsorted((landmarks[1:] + landmarks[:-1]) / 2, hours)


def _landmark_rows(hourly: Hourly, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    last = hourly.hour[hourly.last_rows]
    # The hour in which a stay ends gives its outcome away. A record that merely stops does not.
    cut_short = hourly.cohort.stays.ended.isna().to_numpy()
    reached = np.where(cut_short, LANDMARKS[nearest_landmark(last)], np.maximum(last - 1, 0))
    stay, place = np.nonzero(reached[:, None] >= hours)
    return hourly.first_rows[stay] + np.minimum(hours[place], last[stay]), hours[place]


def _what_followed(hourly: Hourly, rows: np.ndarray) -> pd.DataFrame:
    stay = hourly.stay[rows]
    later = np.minimum(rows + HOURS_AHEAD, hourly.last_rows[stay])
    scores, flags = sofa(hourly), sepsis_flags(hourly)
    outcomes = [name for name in HINDSIGHT_COLUMNS if name not in ("ended", "coded_sepsis")]
    columns = [*outcomes, "age", "sex", "site"]
    labels = days_from_anchor(hourly.cohort)[columns].take(stay).reset_index(drop=True)
    died = labels.survival_days.to_numpy() * 24 <= hourly.hour[rows] + HOURS_AHEAD
    total, shocked = scores.sofa.to_numpy(), np.cumsum(flags.septic_shock.to_numpy())
    seen = (later == rows + HOURS_AHEAD) & ~died
    can_suspect, can_show_shock = (
        records_each(hourly.cohort.stays, hourly.cohort.recorded, needs).to_numpy()[stay]
        for needs in (SEPSIS3_NEEDS, SHOCK_NEEDS)
    )
    septic, whole = flags.sepsis3.to_numpy()[later], hourly.from_admission
    judged = septic | (can_suspect & ~unscored(whole, suspected_infections(whole))[stay])
    shock = flags.septic_shock.to_numpy()[rows] | (shocked[later] > shocked[rows])
    return labels.assign(
        **{column: scores[column].to_numpy()[later] for column in ORGAN_COLUMNS},
        platelets=hourly.lowest("platelets", HOURS_AHEAD)[later],
        infection=np.where(can_suspect, flags.suspected_infection.to_numpy()[later], np.nan),
        sepsis=np.where(judged, septic, np.nan),
        shock=np.where(judged & can_show_shock, shock, np.nan),
        sofa_change=np.where(seen, total[later] - total[rows], np.nan),
        died_within_a_day=died,
    )
