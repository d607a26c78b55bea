"""Each hour's two clusters, from what was known by then."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.critical import DEFAULT_LIMITS, Limits
from ...scores.hourly import Hourly, as_known
from .bedside_names import ATYPICAL, bedside_names
from .clustering import Clustering, levels_of
from .kinds import NO_CLUSTER, Kind
from .model import Model
from .parameters import ANY_DRUG, Values, monitoring_values, therapy_values
from .shifts import find_shifts


@dataclass(frozen=True, eq=False)
class Ribbon:
    """One set's values, levels, cluster and degree in that cluster, hour by hour."""

    values: Values
    levels: np.ndarray
    clusters: np.ndarray
    membership: np.ndarray
    clustering: Clustering
    hourly: Hourly
    limits: Limits = DEFAULT_LIMITS
    """What counts as a critical value, which no name may hide."""

    @classmethod
    def of(cls, clustering: Clustering, values: Values, hourly: Hourly) -> Ribbon:
        levels = levels_of(clustering.sets, values, len(hourly))
        clusters, degrees = clustering.memberships(levels)
        membership = np.where(clusters == NO_CLUSTER, np.nan, degrees.max(axis=0).astype("float64"))
        return cls(values, levels, clusters, membership.round(3), clustering, hourly)

    def names_at(self, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
        return bedside_names(
            self.clustering, self.clusters, self.values, self.hourly, rows, self.limits
        )

    @cached_property
    def names(self) -> np.ndarray:
        """Each hour's cluster, by as much of its name as is true of that hour."""
        return np.asarray(self.names_at(np.arange(len(self.hourly))), object)

    def present(self, rows: np.ndarray) -> list[str]:
        """The columns that have a level in some of those hours."""
        therapy = self.clustering.kind is Kind.THERAPY
        return [
            name
            for name, column in self.values.items()
            if (therapy or name in self.clustering.all_sets) and not np.isnan(column[rows]).all()
        ]

    def atypical(self, row: int) -> bool:
        """Whether nothing of its cluster's name is true of that hour."""
        return bool(self.names[row] == ATYPICAL)


def ribbons(model: Model, hourly: Hourly) -> tuple[Ribbon, Ribbon | None]:
    """Monitoring, and therapy if the model has it."""
    monitoring = Ribbon.of(
        model.monitoring, monitoring_values(hourly, model.monitoring.own), hourly
    )
    if model.therapy is None:
        return monitoring, None
    return monitoring, Ribbon.of(model.therapy, therapy_values(hourly), hourly)


def predict(model: Model, data: Cohort, last_only: bool = False) -> pd.DataFrame:
    """Cluster 0 is an hour with nothing measured, or with no antibiotic.

    A name holds only what is true of that hour.
    The therapy columns are empty when the model has no therapy clusters. `shift_since` is the
    hour at which the latest confirmed shift of monitoring cluster began.
    """
    hourly = as_known(data)
    monitoring, therapy = ribbons(model, hourly)
    rows = hourly.last_rows if last_only else np.arange(len(hourly))
    shifts = find_shifts(hourly.stay, monitoring.clusters, model.settings.lasting_hours)
    latest = np.append(shifts.began, -1)[np.searchsorted(shifts.confirmed, rows, side="right") - 1]
    own = latest >= hourly.first_rows[hourly.stay[rows]]
    days = therapy.values.get(ANY_DRUG, np.zeros(len(hourly)))[rows] if therapy else None
    return pd.DataFrame(
        {
            "stay_id": data.stays.stay_id.array.take(hourly.stay[rows]),
            "hour": hourly.hour[rows],
            **_columns(Kind.MONITORING, monitoring, rows),
            **_columns(Kind.THERAPY, therapy, rows),
            "therapy_day": _whole(rows * np.nan if days is None else np.nan_to_num(days)),
            "shift_since": _whole(np.where(own, hourly.hour[latest], np.nan)),
        },
        copy=False,
    )


def _columns(kind: Kind, ribbon: Ribbon | None, rows: np.ndarray) -> dict[str, object]:
    blank = np.full(len(rows), np.nan)
    return {
        f"{kind}_cluster": ribbon.clusters[rows].astype("int64") if ribbon else _whole(blank),
        f"{kind}_name": ribbon.names_at(rows) if ribbon else pd.array(blank, dtype="str"),
        f"{kind}_membership": ribbon.membership[rows] if ribbon else blank,
    }


def _whole(values: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.nan_to_num(values).astype("int64"), np.isnan(values))
