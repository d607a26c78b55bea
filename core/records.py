"""The tables that every source becomes: stays and events, or samples and labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .arrays import (
    concat_events,
    spans,
    stay_time_key,
    text_column,
)
from .concepts.own import NOTHING_OWN, Own
from .errors import AtlasError

TIME = "datetime64[s]"
OFFSET_ORIGIN = pd.Timestamp("2000-01-01")
"""When every stay begins in a source that has offsets but no clock."""

STAY_COLUMNS = {
    "stay_id": "str",
    "patient_id": "str",  # the stay's id when the source names no patient
    "admitted": TIME,
    "ended": TIME,  # empty while the stay goes on, or when the record stops before it does
    "watched_until": TIME,  # the present of an open stay: hourly rows reach at least this far
    "clock": "str",  # "local" as typed, "utc" for instants, "none" for offsets only
    "age": "float64",
    "sex": "str",  # "female" or "male"
    "site": "str",
    "ward": "str",
    "bed": "str",
    "arm": "str",
    "diagnosis": "str",
    "infection_source": "str",
    "chronic_dialysis": "float64",  # 1 or 0
    "outcome": "str",  # how the ICU stay ended: "discharged" or "died"
    "hospital_death": "float64",  # 1 or 0
    "survival_days": "float64",  # from admission to death; empty when no death is known
    "followed_days": "float64",  # how long a death would have been noticed, past discharge too
    "stay_days": "float64",
    "recorded_sofa": "float64",  # the source's own first-day score
    "coded_sepsis": "float64",  # 1 or 0: the diagnoses listed for the stay or its admission name it
}
ADMISSION = "admission"
"""What hours count from, unless a cohort is anchored at something else."""
ANCHORED_AT = "anchored_at"
"""The further column of an anchored cohort's stays: when each one's hours begin."""
_FACT_TYPES = {"number": "float64", "text": "str", "time": TIME}
HINDSIGHT_COLUMNS = (
    "ended",
    "outcome",
    "hospital_death",
    "survival_days",
    "followed_days",
    "stay_days",
    "recorded_sofa",
    "coded_sepsis",
)
"""What nobody knows while the stay goes on. Labels for models, never their inputs."""

EVENT_COLUMNS = {
    "stay_id": "category",
    "variable": "category",  # a name in the concept dictionary, or in the cohort's `own`
    "time": TIME,  # when it was true
    "known_at": TIME,  # when it arrived; empty means at `time`
    "end": TIME,  # of an infusion, a support or an order; empty means until its next row
    "value": "float64",  # in the variable's standard unit
    "comparator": "int8",  # -1 for "<value", 1 for ">value"
    "text": "category",  # a state, a drug, an organism, or "T" for a verbal score with a tube
    "detail": "category",  # a specimen, an organism, an antibiotic's route, or a mark from below
    "convention": "category",  # set when only that scoring convention may see the row
}
NOT_PER_KG = "not per kg"
"""The `detail` of a weight-based drug's rate that is still per patient, such as mcg/min."""
DOSE_UNKNOWN = "dose unknown"
"""The `detail` of a running drug whose rate, such as mL/h, is no dose. Its value is a trace."""
IN_SI_UNITS = "in SI units"
"""The `detail` of a measurement that was recorded in SI units, which have their own score bands."""
ROOM_AIR = "room air"
"""The `detail` of a `ventilation` of none that names room air. "Not ventilated" does not."""
VENOARTERIAL = "veno-arterial"
"""The `detail` of an ECMO that supports the circulation too."""
CONTINUOUS = "continuous"
"""The `detail` of a dialysis that is known not to come in sessions."""
GIVEN_OVER = "seconds of flow: "
"""With a number, the `detail` of a fluid that ran for that long before its row's time."""
BLOOD_OR_FEED = "blood or nutrition"
"""The `detail` of an IV fluid that is neither crystalloid nor colloid."""
TRACE_RATE = 1e-9
"""Stands for an unknown dose: above zero, and below every band."""


class Stays(ABC):
    """What is known of some stays without their events, which may be too many for memory.

    A `Cohort` holds its events, and a stored one reads those of the stays that are selected. Both
    give the same answers, so code that takes a sample or works in batches serves either.
    """

    stays: pd.DataFrame
    simulated: bool
    own: Own
    anchor: str

    def __len__(self) -> int:
        return len(self.stays)

    @property
    def starts(self) -> pd.Series:
        """The time from which each stay's hours count."""
        return self.stays.admitted if self.anchor == ADMISSION else self.stays[ANCHORED_AT]

    @property
    @abstractmethod
    def variables(self) -> frozenset[str]:
        """The variables with at least one event, and the mean pressure where two others give it."""

    @property
    @abstractmethod
    def recorded(self) -> Mapping[str, frozenset[str]]:
        """By site, or under "" for none: the variables that its source has for any stay.

        Where a site records a thing, a stay without it did not have it. A selection of stays, or
        of hours, keeps the answer of the whole.
        """

    @abstractmethod
    def select(self, stay_ids: Iterable[str]) -> Cohort:
        """The named stays, in this cohort's order."""

    def among(self, stay_ids: Iterable[str]) -> Stays:
        """As `select`, but stored events stay on disk, and `variables` are then the whole's."""
        return self.select(stay_ids)

    @abstractmethod
    def whole(self) -> Cohort:
        """All of them, with their events in memory."""

    @abstractmethod
    def last_moments(self) -> np.ndarray:
        """How far each stay's record reaches."""

    @abstractmethod
    def event_counts(self) -> np.ndarray:
        """How many events each stay has."""


@dataclass(frozen=True, eq=False)
class Cohort(Stays):
    """Stays and their events. Build one with `Cohort.of`, and never change its frames.

    Events are sorted by stay, then time, and the codes of `events.stay_id` are row numbers
    in `stays`.
    """

    stays: pd.DataFrame
    events: pd.DataFrame
    simulated: bool = False
    source_recorded: Mapping[str, frozenset[str]] | None = field(default=None, repr=False)
    """For part of a cohort, the `recorded` of the whole."""
    own: Own = NOTHING_OWN
    """The study's own variables, whose rows are events, and facts, which are columns of `stays`."""
    anchor: str = ADMISSION
    """What hours count from, as it reads after "hours since". See `scores.anchoring`.

    The facts in `stays`, such as `admitted` and `stay_days`, are the same whatever it is.
    """
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        stays: pd.DataFrame,
        events: pd.DataFrame,
        simulated: bool = False,
        own: Own = NOTHING_OWN,
    ) -> Cohort:
        """Add absent columns, set types and sort. Values must be in standard units already."""
        stays = _conform(stays, stay_columns(own))
        events = _conform(events, EVENT_COLUMNS)
        repeated = stays.stay_id[stays.stay_id.duplicated()]
        if len(repeated):
            raise AtlasError(f"Stay {repeated.iloc[0]!r} is listed twice.")
        events["stay_id"] = events.stay_id.cat.set_categories(stays.stay_id)
        owner = events.stay_id.cat.codes.to_numpy()
        if (owner < 0).any():
            raise ValueError("every event must belong to a listed stay")
        seconds = events.time.to_numpy().view("int64")
        key = stay_time_key(owner, seconds)
        if (key[1:] < key[:-1]).any():
            events = events.take(np.argsort(key, kind="stable")).reset_index(drop=True)
        return cls(_complete_stays(stays, events), events, simulated, own=own)

    @classmethod
    def joined(cls, parts: Sequence[Cohort]) -> Cohort:
        """One cohort from batches of different stays."""
        if len(parts) == 1:
            return parts[0]
        own = Own.joined(part.own for part in parts)
        stays = pd.concat([part.stays for part in parts], ignore_index=True)
        events = concat_events([part.events for part in parts])
        simulated = any(part.simulated for part in parts)
        return cls(stays, events, simulated, own=own, anchor=parts[0].anchor)

    @property
    def from_admission(self) -> Cohort:
        """The same stays, with no anchor."""
        if self.anchor == ADMISSION:
            return self
        if "from admission" not in self.memo:
            stays = self.stays.drop(columns=ANCHORED_AT)
            self.memo["from admission"] = replace(self, stays=stays, anchor=ADMISSION)
        return self.memo["from admission"]

    @property
    def variables(self) -> frozenset[str]:
        if "variables" not in self.memo:
            self.memo["variables"] = with_mean_pressure(frozenset(self.events.variable.unique()))
        return self.memo["variables"]

    @property
    def recorded(self) -> Mapping[str, frozenset[str]]:
        if self.source_recorded is not None:
            return self.source_recorded
        if "recorded" not in self.memo:
            site, sites = pd.factorize(self.stays.site.fillna(""))
            stay, variable = (self.events[name].cat.codes for name in ("stay_id", "variable"))
            names = self.events.variable.cat.categories.to_numpy()
            has = np.zeros((len(sites), len(names)), bool)
            has[site[stay] if len(sites) > 1 else slice(None), variable.to_numpy()] = True
            self.memo["recorded"] = {one: frozenset(names[has[at]]) for at, one in enumerate(sites)}
        return self.memo["recorded"]

    def select(self, stay_ids: Iterable[str]) -> Cohort:
        chosen = np.flatnonzero(self.stays.stay_id.isin(list(stay_ids)))
        owner = self.events.stay_id.array.codes
        wanted = chosen.astype(owner.dtype)
        first = np.searchsorted(owner, wanted)
        counts = np.searchsorted(owner, wanted, side="right") - first
        stays = self.stays.take(chosen).reset_index(drop=True)
        events = self.events.take(spans(first, counts)).reset_index(drop=True)
        codes = np.repeat(np.arange(len(chosen)), counts)
        events["stay_id"] = pd.Categorical.from_codes(codes, pd.Index(stays.stay_id))
        return replace(self, stays=stays, events=events, source_recorded=self.recorded)

    def whole(self) -> Cohort:
        return self

    def known_after(self, hours: float) -> Cohort:
        """The records as they stood that many hours after each stay's anchor."""
        return self.known_by(self.starts + pd.Timedelta(seconds=round(hours * 3600)))

    def known_by(self, moments: pd.Series | np.ndarray) -> Cohort:
        """The records as they stood at one moment for each stay, with no hindsight."""
        moment = np.asarray(moments, dtype=TIME)
        limit = moment[self.events.stay_id.array.codes]
        arrived = (self.events.time.to_numpy() <= limit) & ~(
            self.events.known_at.to_numpy() > limit
        )
        events = self.events[arrived].reset_index(drop=True)
        # An end that lies ahead is unknown, yet the row must not hold for ever.
        horizon = limit[arrived] + np.timedelta64(1, "s")
        events["end"] = np.minimum(events.end.to_numpy(), horizon)
        stays = self.stays.copy()
        stays["watched_until"] = np.minimum(moment, self.last_moments())
        ongoing = ~(stays.ended.to_numpy() <= moment)
        for column in HINDSIGHT_COLUMNS:
            stays[column] = stays[column].mask(ongoing)
        return replace(self, stays=stays, events=events, source_recorded=self.recorded)

    def last_moments(self) -> np.ndarray:
        stays, counts = self.stays, self.event_counts()
        stop = np.fmin(stays.ended.to_numpy(), stays.watched_until.to_numpy())
        last = np.fmax(self.starts.to_numpy(), stop).view("int64").copy()
        some, firsts = counts > 0, (np.cumsum(counts) - counts)[counts > 0]
        times, ends = (  # as a number, an empty time is the lowest of all
            np.maximum.reduceat(self.events[name].to_numpy(TIME).view("int64"), firsts)
            for name in ("time", "end")
        )
        reached = np.where(np.isnat(stop[some]), np.maximum(times, ends), times)
        last[some] = np.maximum(last[some], reached)
        return last.view(TIME)

    def event_counts(self) -> np.ndarray:
        owner = self.events.stay_id.array.codes
        firsts = np.searchsorted(owner, np.arange(len(self), dtype=owner.dtype))
        return np.diff(firsts, append=len(owner))


@dataclass(frozen=True, eq=False)
class SampleTable:
    """One row a sample, such as an admission proteome. Both frames are indexed by `sample_id`."""

    values: pd.DataFrame
    labels: pd.DataFrame
    simulated: bool = False
    anchor: ClassVar[str] = ADMISSION

    def __len__(self) -> int:
        return len(self.values)


Dataset = Cohort | SampleTable
Records = Stays | SampleTable
"""A `Dataset`, or stays whose events may be on disk."""


def stay_columns(own: Own, anchor: str = ADMISSION) -> dict[str, str]:
    facts = {name: _FACT_TYPES[fact.kind] for name, fact in own.facts.items()}
    return STAY_COLUMNS | facts | ({} if anchor == ADMISSION else {ANCHORED_AT: TIME})


def with_mean_pressure(charted: frozenset[str]) -> frozenset[str]:
    return charted | {"map"} if {"sbp", "dbp"} <= charted else charted


def _conform(frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    typed: dict[str, object] = {}
    for name, dtype in columns.items():
        if dtype == "category":
            typed[name] = text_column(frame, name)
        elif name in frame:
            typed[name] = frame[name].astype(pd.api.types.pandas_dtype(dtype)).array
        elif dtype == "str":
            typed[name] = pd.array([None] * len(frame), dtype="str")
        else:
            empty = {"int8": 0, "float64": np.nan, TIME: "NaT"}[dtype]
            typed[name] = np.full(len(frame), empty, dtype)
    return pd.DataFrame(typed, copy=False)


def _complete_stays(stays: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    if stays.admitted.isna().any():
        first_event = events.groupby("stay_id", observed=False).time.first().to_numpy()
        stays["admitted"] = stays.admitted.fillna(pd.Series(first_event)).fillna(stays.ended)
        if stays.admitted.isna().any():
            timeless = stays.stay_id[stays.admitted.isna()].iloc[0]
            raise AtlasError(f"Stay {timeless!r} has neither an admission time nor a usable row.")
    days = (stays.ended - stays.admitted).dt.total_seconds() / 86_400
    died = (stays.outcome == "died").to_numpy()
    return stays.assign(
        patient_id=stays.patient_id.fillna(stays.stay_id),
        clock=stays.clock.fillna("local"),
        stay_days=stays.stay_days.fillna(days),
        hospital_death=stays.hospital_death.mask(died, 1.0),
        survival_days=stays.survival_days.fillna(days.where(died)),
    )
